// Writes PNG with the Paeth filter on every row, and our own deflate. That is several times as fast
// as libpng at its fastest, and the bytes do not depend on a library's version.
#include "common/base/memory.h"
#include "common/io/codecs.h"
#include "common/io/png/deflate.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum {
    BLOCK_BYTES =
        128 << 10,     // of filtered rows to a deflate block and a chunk, unless one is longer
    LARGEST_PIXEL = 8, // the zeros that stand before a row
    FILTER_PAETH = 4,
};

static bool append_number(Buffer *out, size_t value, Error *error) {
    return buffer_append(out, &(uint32_t){htobe32((uint32_t)value)}, 4, error);
}

static bool begin_chunk(Buffer *out, const char *type, size_t *start, Error *error) {
    *start = out->size;
    return append_number(out, 0, error) && buffer_append(out, type, 4, error);
}

static bool end_chunk(Buffer *out, size_t start, Error *error) {
    const size_t checked = out->size - start - 4; // the type and the data
    memcpy(out->data + start, &(uint32_t){htobe32((uint32_t)checked - 4)}, 4);
    return append_number(out, crc32(0, out->data + start + 4, (uInt)checked), error);
}

static bool write_header(const Image *picture, Buffer *out, Error *error) {
    static const uint8_t colour_types[] = {[1] = 0, [2] = 4, [3] = 2, [4] = 6}; // by channels
    const uint8_t layout[5] = {(uint8_t)(8 * sample_size(picture->type)),
                               colour_types[picture->channels]};
    size_t start = 0;
    return buffer_append(out, "\x89PNG\r\n\x1a\n", 8, error) &&
           begin_chunk(out, "IHDR", &start, error) && append_number(out, picture->width, error) &&
           append_number(out, picture->height, error) &&
           buffer_append(out, layout, sizeof layout, error) && end_chunk(out, start, error);
}

static void load_row(const Image *picture, size_t y, uint8_t *restrict row) {
    const size_t count = picture->width * picture->channels;
    if (picture->type == SAMPLE_U8)
        memcpy(row, image_row(picture, y), count);
    else
        copy_swapped_16(image_row(picture, y), row, count);
}

static inline int16_t magnitude(int16_t value) {
    const int16_t negated = (int16_t)-value;
    return value > negated ? value : negated;
}

// In 16 bits and free of branches, so that it is vectorised.
static void filter_row(const uint8_t *restrict row, const uint8_t *restrict above, size_t count,
                       size_t pixel_bytes, uint8_t *restrict filtered) {
    const uint8_t *lefts = row - pixel_bytes, *corners = above - pixel_bytes;
    for (size_t i = 0; i < count; i++) {
        const int16_t left = lefts[i], up = above[i], corner = corners[i];
        const int16_t across = (int16_t)(up - corner), down = (int16_t)(left - corner);
        const int16_t left_miss = magnitude(across), up_miss = magnitude(down);
        const int16_t corner_miss = magnitude((int16_t)(across + down));
        const int16_t other = up_miss <= corner_miss ? up : corner;
        const int16_t other_miss = up_miss <= corner_miss ? up_miss : corner_miss;
        filtered[i] = (uint8_t)(row[i] - (left_miss <= other_miss ? left : other));
    }
}

typedef struct {
    const Image *picture;
    size_t row_bytes, block_rows;
    uint8_t *rows[2], *block; // even and odd rows, as stored
    DeflateState deflate;
    uLong checksum;
} Encoder;

static bool write_block(Encoder *encoder, size_t first_row, Buffer *out, Error *error) {
    static const uint8_t zlib_header[] = {0x78, 0x01};
    const Image *picture = encoder->picture;
    const bool last = first_row + encoder->block_rows >= picture->height;
    uint8_t *at = encoder->block;
    for (size_t y = first_row; y < (last ? picture->height : first_row + encoder->block_rows);
         y++) {
        load_row(picture, y, encoder->rows[y % 2]);
        *at++ = FILTER_PAETH;
        filter_row(encoder->rows[y % 2], encoder->rows[1 - y % 2], encoder->row_bytes,
                   encoder->row_bytes / picture->width, at);
        at += encoder->row_bytes;
    }
    const size_t count = (size_t)(at - encoder->block);
    encoder->checksum = adler32(encoder->checksum, encoder->block, (uInt)count);
    size_t start = 0;
    return begin_chunk(out, "IDAT", &start, error) &&
           (first_row > 0 || buffer_append(out, zlib_header, sizeof zlib_header, error)) &&
           deflate_block(&encoder->deflate, encoder->block, count, last, out, error) &&
           (!last || append_number(out, encoder->checksum, error)) && end_chunk(out, start, error);
}

bool png_encode(const Image *picture, Buffer *out, Error *error) {
    const size_t row_bytes = image_byte_count(picture) / picture->height;
    const size_t padded = LARGEST_PIXEL + row_bytes, block_rows = BLOCK_BYTES / padded + 1;
    uint8_t *memory = memory_allocate(2 + block_rows, padded, error);
    if (!memory)
        return false;
    Encoder encoder = {.picture = picture,
                       .row_bytes = row_bytes,
                       .block_rows = block_rows,
                       .rows = {memory + LARGEST_PIXEL, memory + padded + LARGEST_PIXEL},
                       .block = memory + 2 * padded,
                       .checksum = adler32(0, NULL, 0)};
    bool ok = write_header(picture, out, error);
    for (size_t y = 0; ok && y < picture->height; y += block_rows)
        ok = write_block(&encoder, y, out, error);
    free(memory);
    size_t start = 0;
    return ok && begin_chunk(out, "IEND", &start, error) && end_chunk(out, start, error);
}
