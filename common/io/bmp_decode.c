// The pixels of a BMP. Alpha, gamma and profiles are ignored.
#include "common/io/bmp_header.h"
#include "common/io/codecs.h"

#include <string.h>

enum { END_OF_ROW, END_OF_PICTURE, MOVE };
enum { MOST_LEFT_OUT = 1 << 23, BEST_RUN_RATIO = 128 };

// The row that is stored `y`th.
static uint8_t *stored_row(const BmpHeader *header, const Image *image, size_t y) {
    return image_row(image, header->top_down ? y : image->height - 1 - y);
}

static uint8_t index_at(const uint8_t *bytes, size_t x, size_t bits) {
    return (uint8_t)(bytes[x * bits / 8] >> (8 - bits - x * bits % 8) & ((1U << bits) - 1));
}

// Pixels that the runs leave out get the first colour. A run may cover the padding of its row.
static bool expand_runs(const BmpHeader *header, const uint8_t *codes, Image *indices,
                        Error *error) {
    const size_t bits = header->bits, padded_width = header->row_bytes * 8 / bits;
    memset(indices->data, 0, image_byte_count(indices));
    size_t x = 0, y = 0;
    for (size_t at = 0; at + 2 <= header->pixel_bytes;) {
        const size_t repeats = codes[at], code = codes[at + 1];
        const bool literal = repeats == 0 && code > MOVE, moves = repeats == 0 && code == MOVE;
        const uint8_t *data = codes + at + 2;
        at += literal ? 2 + (code * bits + 15) / 16 * 2 : moves ? 4 : 2;
        if (at > header->pixel_bytes)
            break;
        if (repeats == 0 && code == END_OF_PICTURE)
            return true;
        if (repeats == 0 && !literal) {
            x = moves ? x + data[0] : 0;
            y += moves ? data[1] : 1;
            continue;
        }
        const size_t count = literal ? code : repeats;
        if (y >= header->height || x + count > padded_width)
            return error_set(error, "damaged BMP: a run of pixels leaves the picture");
        uint8_t *row = stored_row(header, indices, y);
        for (size_t i = 0; i < count && x + i < header->width; i++)
            row[x + i] =
                literal ? index_at(data, i, bits) : index_at(data - 1, i % (8 / bits), bits);
        x += count;
    }
    return y + (x >= header->width) >= header->height || error_set(error, "truncated BMP");
}

static bool read_indices(const BmpHeader *header, const uint8_t *file, Image *indices,
                         Error *error) {
    // Runs may leave pixels out, but a few bytes must not stand for gigabytes.
    if (header->width * header->height > MOST_LEFT_OUT + BEST_RUN_RATIO * header->pixel_bytes)
        return error_set(error, "damaged BMP: too little data for its size");
    if (!image_reshape(indices, header->width, header->height, 1, SAMPLE_U8, error))
        return false;
    const uint8_t *from = file + header->pixels;
    if (bmp_has_runs(header))
        return expand_runs(header, from, indices, error);
    for (size_t y = 0; y < header->height; y++, from += header->row_bytes) {
        uint8_t *row = stored_row(header, indices, y);
        if (header->bits == 8)
            memcpy(row, from, header->width);
        else
            for (size_t x = 0; x < header->width; x++)
                row[x] = index_at(from, x, header->bits);
    }
    return true;
}

// Returns how many colours the file has.
static size_t read_palette(const BmpHeader *header, const uint8_t *file, uint8_t colours[][3]) {
    const size_t start = AT_HEADER + header->size, step = header->size == CORE_HEADER ? 3 : 4;
    const size_t stated = bmp_field(file, AT_COLOUR_COUNT), most = (size_t)1 << header->bits;
    size_t count = 0;
    for (; count < (stated > 0 && stated < most ? stated : most) &&
           start + (count + 1) * step <= header->pixels;
         count++)
        for (size_t channel = 0; channel < 3; channel++)
            colours[count][channel] = file[start + count * step + 2 - channel];
    return count;
}

static bool apply_palette(const BmpHeader *header, const uint8_t *file, bool grey,
                          const Image *indices, Image *image, Error *error) {
    uint8_t colours[MOST_COLOURS][3] = {{0}}, greys[MOST_COLOURS];
    const size_t count = read_palette(header, file, colours);
    mix_to_grey(colours, greys, MOST_COLOURS, SAMPLE_U8);
    bool coloured = false;
    for (size_t i = 0; i < count && !grey; i++)
        coloured |= colours[i][0] != colours[i][1] || colours[i][0] != colours[i][2];
    if (!image_reshape(image, header->width, header->height, coloured ? 3 : 1, SAMPLE_U8, error))
        return false;
    const uint8_t *from = indices->data;
    uint8_t *to = image->data;
    for (size_t i = 0; i < image_sample_count(indices); i++) {
        if (from[i] >= count)
            return error_set(error, "damaged BMP: a pixel has colour %u of a palette of %zu",
                             from[i], count);
        if (coloured)
            memcpy(to + 3 * i, colours[from[i]], 3);
        else
            to[i] = greys[from[i]];
    }
    return true;
}

typedef struct {
    unsigned shift;
    uint32_t most; // the mask, shifted down
} Channel;

// `white` becomes the largest value of the deepest channel, and at least 255.
static bool read_masks(const BmpHeader *header, const uint8_t *file, Channel channels[3],
                       uint32_t *white, Error *error) {
    const unsigned plain_bits = header->bits == 16 ? 5 : 8;
    *white = UINT8_MAX;
    for (unsigned i = 0; i < 3; i++) {
        const uint32_t mask = bmp_has_masks(header)
                                  ? (uint32_t)bmp_number(file, AT_MASKS + 4 * i, 4)
                                  : ((1U << plain_bits) - 1) << (2 - i) * plain_bits;
        const unsigned shift = mask ? (unsigned)__builtin_ctz(mask) : 0;
        const uint32_t most = mask >> shift;
        if (most == 0 || most > UINT16_MAX || (most & (most + 1)) != 0 ||
            (uint64_t)mask >> header->bits != 0)
            return error_set(error, "damaged BMP: 0x%x is no channel's mask", mask);
        channels[i] = (Channel){shift, most};
        *white = most > *white ? most : *white;
    }
    return true;
}

static void unpack_row(const BmpHeader *header, const Channel channels[3], const uint8_t *from,
                       size_t y, Image *image) {
    const size_t step = header->bits / 8;
    const uint32_t white = (uint32_t)image->white;
    uint8_t *row = stored_row(header, image, y);
    for (size_t i = 0; i < 3; i++) {
        const Channel channel = channels[i];
        if (white == UINT8_MAX && channel.most == white && channel.shift % 8 == 0) {
            for (size_t x = 0; x < image->width; x++)
                row[3 * x + i] = from[x * step + channel.shift / 8];
            continue;
        }
        for (size_t x = 0; x < image->width; x++) {
            const size_t level = bmp_number(from, x * step, step) >> channel.shift & channel.most;
            const size_t scaled = (level * white + channel.most / 2) / channel.most;
            set_sample(row, image->type, 3 * x + i, (double)scaled);
        }
    }
}

static bool read_colours(const BmpHeader *header, const uint8_t *file, Image *image, Error *error) {
    Channel channels[3];
    uint32_t white = 0;
    if (!read_masks(header, file, channels, &white, error) ||
        !image_reshape(image, header->width, header->height, 3,
                       white > UINT8_MAX ? SAMPLE_U16 : SAMPLE_U8, error))
        return false;
    image->white = (float)white;
    for (size_t y = 0; y < header->height; y++)
        unpack_row(header, channels, file + header->pixels + y * header->row_bytes, y, image);
    return true;
}

bool bmp_decode(const Buffer *file, bool grey, Image *image, Error *error) {
    BmpHeader header;
    if (!bmp_parse_header(file->data, &header, error))
        return false;
    if (header.bits > 8) {
        const bool done = read_colours(&header, file->data, image, error);
        if (done && grey)
            mix_in_place(image);
        return done;
    }
    Image indices = {0};
    const bool done = read_indices(&header, file->data, &indices, error) &&
                      apply_palette(&header, file->data, grey, &indices, image, error);
    image_free(&indices);
    return done;
}
