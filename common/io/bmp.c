// Windows and OS/2 bitmaps. Gamma and profiles are ignored.
#include "common/io/codecs.h"

#include <stdlib.h>
#include <string.h>

// Places in the file. The OS/2 header of 12 bytes has others from the width on.
enum { AT_FILE_SIZE = 2, AT_PIXELS = 10, AT_HEADER = 14, AT_WIDTH = 18, AT_HEIGHT = 22 };
enum { AT_PLANES = 26, AT_BITS = 28, AT_COMPRESSION = 30, AT_PIXEL_BYTES = 34 };
enum { AT_COLOUR_COUNT = 46, AT_MASKS = 54, AT_PROFILE = 126, AT_PROFILE_BYTES = 130 };
enum { CORE_AT_HEIGHT = 20, CORE_AT_BITS = 24 };
enum { CORE_HEADER = 12, SHORT_HEADER = 16, INFO_HEADER = 40, OS2_HEADER = 64, V5_HEADER = 124 };
enum { PLAIN, RLE8, RLE4, MASKS, MASKS_WITH_ALPHA = 6 };
enum { END_OF_ROW, END_OF_PICTURE, MOVE };
enum { MOST_COLOURS = 256, MOST_LEFT_OUT = 1 << 23, BEST_RUN_RATIO = 128 };

typedef struct {
    size_t size; // of the header that starts at AT_HEADER
    size_t width, height, bits, compression;
    bool top_down;
    size_t pixels, pixel_bytes; // where they start, and how many
    size_t row_bytes;
} BmpHeader;

static size_t number_at(const uint8_t *file, size_t place, size_t size) {
    return (size_t)unsigned_value(file + place, size, false);
}

// 0 where the header is too short to have the field.
static size_t field_at(const uint8_t *file, size_t place) {
    return place + 4 <= AT_HEADER + number_at(file, AT_HEADER, 4) ? number_at(file, place, 4) : 0;
}

static bool has_runs(const BmpHeader *header) {
    return header->compression == RLE8 || header->compression == RLE4;
}

static bool has_masks(const BmpHeader *header) {
    return header->compression == MASKS || header->compression == MASKS_WITH_ALPHA;
}

static bool check_coding(const BmpHeader *header, Error *error) {
    const size_t bits = header->bits;
    const bool known =
        header->compression == PLAIN  ? bits == 24 || (bits > 0 && 32 % bits == 0)
        : header->compression == RLE8 ? bits == 8
        : header->compression == RLE4
            ? bits == 4
            : has_masks(header) && (bits == 16 || bits == 32) && header->size != OS2_HEADER;
    return known || error_set(error, "a BMP of %zu bits a pixel with compression %zu is not read",
                              bits, header->compression);
}

static bool parse_header(const uint8_t *file, BmpHeader *header, Error *error) {
    const size_t size = number_at(file, AT_HEADER, 4);
    const bool core = size == CORE_HEADER;
    const long long height =
        core ? (long long)number_at(file, CORE_AT_HEIGHT, 2) : (int32_t)field_at(file, AT_HEIGHT);
    *header = (BmpHeader){.size = size,
                          .width = number_at(file, AT_WIDTH, core ? 2 : 4),
                          .height = (size_t)llabs(height),
                          .bits = number_at(file, core ? CORE_AT_BITS : AT_BITS, 2),
                          .compression = field_at(file, AT_COMPRESSION),
                          .top_down = height < 0,
                          .pixels = number_at(file, AT_PIXELS, 4)};
    if (!image_check_size(header->width, header->height, error) || !check_coding(header, error))
        return false;
    if (header->pixels < AT_HEADER + size || (has_masks(header) && header->pixels < AT_MASKS + 12))
        return error_set(error, "damaged BMP: its pixels start inside its header");
    header->row_bytes = (header->width * header->bits + 31) / 32 * 4;
    header->pixel_bytes =
        has_runs(header) ? field_at(file, AT_PIXEL_BYTES) : header->row_bytes * header->height;
    const size_t file_size = number_at(file, AT_FILE_SIZE, 4);
    if (header->pixel_bytes == 0 && file_size > header->pixels)
        header->pixel_bytes = file_size - header->pixels;
    return true;
}

bool bmp_demux(Demuxer *demuxer, Packet *packet, Error *error) {
    Source *source = &demuxer->source;
    Buffer *file = &packet->bytes;
    if (!source_take(source, AT_WIDTH, "BMP", file, error))
        return false;
    const size_t size = number_at(file->data, AT_HEADER, 4);
    if (size != CORE_HEADER && (size < SHORT_HEADER || size > V5_HEADER))
        return error_set(error, "damaged BMP: no header is %zu bytes long", size);
    BmpHeader header;
    if (!source_take(source, AT_HEADER + size - file->size, "BMP", file, error) ||
        !parse_header(file->data, &header, error))
        return false;
    size_t end = header.pixels + header.pixel_bytes;
    if (AT_HEADER + field_at(file->data, AT_PROFILE) == end)
        end += field_at(file->data, AT_PROFILE_BYTES);
    return source_take_samples(source, end - file->size, "BMP", file, error);
}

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
    if (has_runs(header))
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
    const size_t stated = field_at(file, AT_COLOUR_COUNT), most = (size_t)1 << header->bits;
    size_t count = 0;
    for (; count < (stated > 0 && stated < most ? stated : most) &&
           start + (count + 1) * step <= header->pixels;
         count++)
        for (size_t channel = 0; channel < 3; channel++)
            colours[count][channel] = file[start + count * step + 2 - channel];
    return count;
}

static bool apply_palette(const BmpHeader *header, const uint8_t *file, const Image *indices,
                          Image *image, Error *error) {
    uint8_t colours[MOST_COLOURS][3] = {{0}};
    const size_t count = read_palette(header, file, colours);
    bool coloured = false;
    for (size_t i = 0; i < count; i++)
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
            to[i] = colours[from[i]][0];
    }
    return true;
}

typedef struct {
    unsigned shift;
    uint32_t most; // the mask, shifted down
} Channel;

// 0 for none. Writers use the fourth byte of a plain pixel for alpha, or leave it zero.
static uint32_t find_alpha_mask(const BmpHeader *header, const uint8_t *file) {
    const size_t place = AT_MASKS + 12, step = header->bits / 8;
    size_t mask = header->bits == 32 ? 0xff000000 : 0;
    if (has_masks(header))
        mask = header->compression == MASKS_WITH_ALPHA && header->pixels >= place + 4
                   ? number_at(file, place, 4)
                   : field_at(file, place);
    for (size_t y = 0; mask != 0 && y < header->height; y++)
        for (size_t x = 0; x < header->width; x++)
            if (number_at(file, header->pixels + y * header->row_bytes + x * step, step) & mask)
                return (uint32_t)mask;
    return 0;
}

// `white` becomes the largest value of the deepest channel, and at least 255.
static bool read_masks(const BmpHeader *header, const uint8_t *file, uint32_t alpha,
                       Channel channels[4], uint32_t *white, Error *error) {
    const unsigned plain_bits = header->bits == 16 ? 5 : 8;
    *white = UINT8_MAX;
    for (unsigned i = 0; i < (alpha ? 4 : 3); i++) {
        const uint32_t mask = i == 3 ? alpha
                              : has_masks(header)
                                  ? (uint32_t)number_at(file, AT_MASKS + 4 * i, 4)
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

static void unpack_row(const BmpHeader *header, const Channel *channels, const uint8_t *from,
                       size_t y, Image *image) {
    const size_t step = header->bits / 8, count = image->channels;
    const uint32_t white = (uint32_t)image->white;
    uint8_t *row = stored_row(header, image, y);
    for (size_t i = 0; i < count; i++) {
        const Channel channel = channels[i];
        if (white == UINT8_MAX && channel.most == white && channel.shift % 8 == 0) {
            for (size_t x = 0; x < image->width; x++)
                row[count * x + i] = from[x * step + channel.shift / 8];
            continue;
        }
        for (size_t x = 0; x < image->width; x++) {
            const size_t level = number_at(from, x * step, step) >> channel.shift & channel.most;
            const size_t scaled = (level * white + channel.most / 2) / channel.most;
            set_sample(row, image->type, count * x + i, (double)scaled);
        }
    }
}

static bool read_colours(const BmpHeader *header, const uint8_t *file, Channels wanted,
                         Image *image, Error *error) {
    const uint32_t alpha = wanted == CHANNELS_WITH_ALPHA ? find_alpha_mask(header, file) : 0;
    Channel channels[4] = {{0}};
    uint32_t white = 0;
    if (!read_masks(header, file, alpha, channels, &white, error) ||
        !image_reshape(image, header->width, header->height, alpha ? 4 : 3,
                       white > UINT8_MAX ? SAMPLE_U16 : SAMPLE_U8, error))
        return false;
    image->white = (float)white;
    for (size_t y = 0; y < header->height; y++)
        unpack_row(header, channels, file + header->pixels + y * header->row_bytes, y, image);
    return true;
}

bool bmp_decode(const Packet *packet, Channels wanted, Image *image, Error *error) {
    const uint8_t *file = packet->bytes.data;
    BmpHeader header;
    if (!parse_header(file, &header, error))
        return false;
    if (header.bits > 8)
        return read_colours(&header, file, wanted, image, error);
    Image indices = {0};
    const bool done = read_indices(&header, file, &indices, error) &&
                      apply_palette(&header, file, &indices, image, error);
    image_free(&indices);
    return done;
}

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
