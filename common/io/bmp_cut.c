// Reads the header of a BMP, which tells where the file ends.
#include "common/io/bmp_header.h"
#include "common/io/codecs.h"

#include <stdlib.h>

static bool check_coding(const BmpHeader *header, Error *error) {
    const size_t bits = header->bits;
    const bool known =
        header->compression == PLAIN  ? bits == 24 || (bits > 0 && 32 % bits == 0)
        : header->compression == RLE8 ? bits == 8
        : header->compression == RLE4
            ? bits == 4
            : bmp_has_masks(header) && (bits == 16 || bits == 32) && header->size != OS2_HEADER;
    return known || error_set(error, "a BMP of %zu bits a pixel with compression %zu is not read",
                              bits, header->compression);
}

bool bmp_parse_header(const uint8_t *file, BmpHeader *header, Error *error) {
    const size_t size = bmp_number(file, AT_HEADER, 4);
    const bool core = size == CORE_HEADER;
    const long long height =
        core ? (long long)bmp_number(file, CORE_AT_HEIGHT, 2) : (int32_t)bmp_field(file, AT_HEIGHT);
    *header = (BmpHeader){.size = size,
                          .width = bmp_number(file, AT_WIDTH, core ? 2 : 4),
                          .height = (size_t)llabs(height),
                          .bits = bmp_number(file, core ? CORE_AT_BITS : AT_BITS, 2),
                          .compression = bmp_field(file, AT_COMPRESSION),
                          .top_down = height < 0,
                          .pixels = bmp_number(file, AT_PIXELS, 4)};
    if (!image_check_size(header->width, header->height, error) || !check_coding(header, error))
        return false;
    if (header->pixels < AT_HEADER + size ||
        (bmp_has_masks(header) && header->pixels < AT_MASKS + 12))
        return error_set(error, "damaged BMP: its pixels start inside its header");
    header->row_bytes = (header->width * header->bits + 31) / 32 * 4;
    header->pixel_bytes =
        bmp_has_runs(header) ? bmp_field(file, AT_PIXEL_BYTES) : header->row_bytes * header->height;
    const size_t file_size = bmp_number(file, AT_FILE_SIZE, 4);
    if (header->pixel_bytes == 0 && file_size > header->pixels)
        header->pixel_bytes = file_size - header->pixels;
    return true;
}

bool bmp_cut(Source *source, Packet *packet, Error *error) {
    Buffer *file = &packet->bytes;
    if (!source_take(source, AT_WIDTH, "BMP", file, error))
        return false;
    const size_t size = bmp_number(file->data, AT_HEADER, 4);
    if (size != CORE_HEADER && (size < SHORT_HEADER || size > V5_HEADER))
        return error_set(error, "damaged BMP: no header is %zu bytes long", size);
    BmpHeader header;
    if (!source_take(source, AT_HEADER + size - file->size, "BMP", file, error) ||
        !bmp_parse_header(file->data, &header, error))
        return false;
    size_t end = header.pixels + header.pixel_bytes;
    if (AT_HEADER + bmp_field(file->data, AT_PROFILE) == end)
        end += bmp_field(file->data, AT_PROFILE_BYTES);
    return source_take_samples(source, end - file->size, "BMP", file, error);
}
