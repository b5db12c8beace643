// Writes uncompressed BMP.
#include "common/io/bmp_header.h"
#include "common/io/codecs.h"

#include <string.h>

static void set_number(uint8_t *file, size_t place, size_t value) {
    memcpy(file + place, &(uint32_t){(uint32_t)value}, sizeof(uint32_t));
}

// RGB takes 24 bits a pixel, and grey a palette.
bool bmp_encode(const Image *picture, Buffer *out, Error *error) {
    const size_t channels = picture->channels, colour_count = channels == 1 ? MOST_COLOURS : 0;
    const size_t row_bytes = (picture->width * channels + 3) / 4 * 4;
    const size_t pixels = AT_MASKS + 4 * colour_count, size = pixels + row_bytes * picture->height;
    uint8_t *file = buffer_extend(out, size, error);
    if (!file)
        return false;
    memset(file, 0, size);
    file[0] = 'B';
    file[1] = 'M';
    set_number(file, AT_FILE_SIZE, size);
    set_number(file, AT_PIXELS, pixels);
    set_number(file, AT_HEADER, INFO_HEADER);
    set_number(file, AT_WIDTH, picture->width);
    set_number(file, AT_HEIGHT, picture->height);
    file[AT_PLANES] = 1;
    file[AT_BITS] = (uint8_t)(8 * channels);
    set_number(file, AT_PIXEL_BYTES, size - pixels);
    for (size_t i = 0; i < colour_count; i++)
        memset(file + AT_MASKS + 4 * i, (int)i, 3);
    for (size_t y = 0; y < picture->height; y++) {
        const uint8_t *from = image_row(picture, picture->height - 1 - y);
        uint8_t *to = file + pixels + y * row_bytes;
        for (size_t x = 0; x < picture->width; x++, from += channels)
            for (size_t channel = channels; channel-- > 0;)
                *to++ = from[channel];
    }
    return true;
}
