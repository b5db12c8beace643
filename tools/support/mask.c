#include "tools/support/mask.h"

#include "common/io/decode.h"

bool mask_read(const char *path, Image *mask, Error *error) {
    // In colour, because a dim blue would round to black as grey.
    Image picture = {0};
    const bool ok = decode_file(path, CONTENT_COLOUR, &picture, error) &&
                    image_reshape(mask, picture.width, picture.height, 1, SAMPLE_U8, error);
    for (size_t i = 0; ok && i < image_sample_count(mask); i++) {
        bool kept = false;
        for (size_t channel = 0; channel < picture.channels; channel++)
            kept |= image_sample(&picture, i * picture.channels + channel) != 0;
        ((uint8_t *)mask->data)[i] = kept;
    }
    image_free(&picture);
    return ok;
}
