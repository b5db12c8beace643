#include "tools/sgm/maps.h"

#include "common/io/encode.h"
#include "tools/sgm/stereo.h"

static bool encode_confidence_png(const Image *confidence, Buffer *out, Error *error) {
    Image picture = {0};
    bool ok = image_reshape(&picture, confidence->width, confidence->height, 1, SAMPLE_U16, error);
    for (size_t i = 0; ok && i < image_sample_count(&picture); i++)
        ((uint16_t *)picture.data)[i] = (uint16_t)lrintf(image_sample(confidence, i) * UINT16_MAX);
    ok = ok && encode_picture(&picture, FORMAT_PNG, out, error);
    image_free(&picture);
    return ok;
}

bool maps_encode(const void *settings, Item *item, Encoding *encoding, Error *error) {
    const Image *map = &item->results[encoding->output];
    (void)settings;
    if (encoding->output == RESULT_DISPARITY)
        return encode_disparity(map, encoding->format, &encoding->body, error);
    return encoding->format == FORMAT_PNG
               ? encode_confidence_png(map, &encoding->body, error)
               : encode_picture(map, encoding->format, &encoding->body, error);
}
