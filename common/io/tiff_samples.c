#include "common/io/tiff_samples.h"

#include "common/base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SAMPLES = 16, ANY_TILE_SIDE = 4096, REASON_SIZE = 1024 };

// A strip or a tile, decoded.
typedef struct {
    size_t width, height, samples;
    size_t row_size;
    uint8_t *bytes;
} Block;

static bool check_tiles(TIFF *tiff, const TiffLayout *layout, Error *error) {
    uint32_t width = 0, height = 0;
    TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &width);
    TIFFGetField(tiff, TIFFTAG_TILELENGTH, &height);
    return (width > 0 && width <= 2 * layout->width + ANY_TILE_SIDE && height > 0 &&
            height <= 2 * layout->height + ANY_TILE_SIDE) ||
           error_set(error, "damaged TIFF: tiles of %ux%u in a picture of %zux%zu", width, height,
                     layout->width, layout->height);
}

// The most bytes that one stored byte can stand for, or 0 for a codec with no such bound.
static uint64_t best_ratio(unsigned compression) {
    switch (compression) {
    case COMPRESSION_NONE:
        return 1;
    case COMPRESSION_PACKBITS:
        return 64;
    case COMPRESSION_DEFLATE:
    case COMPRESSION_ADOBE_DEFLATE:
        return 1032;
    case COMPRESSION_LZW:
        return 4096;
    case COMPRESSION_ZSTD:
        return 32768;
    default:
        return 0;
    }
}

bool tiff_check_amount(TIFF *tiff, const TiffLayout *layout, uint64_t stored, Error *error) {
    uint16_t compression = COMPRESSION_NONE;
    TIFFGetField(tiff, TIFFTAG_COMPRESSION, &compression);
    const uint64_t needed = TIFFIsTiled(tiff) ? TIFFTileSize64(tiff) * TIFFNumberOfTiles(tiff)
                                              : TIFFVStripSize64(tiff, (uint32_t)layout->height);
    return best_ratio(compression) == 0 || needed / best_ratio(compression) <= stored ||
           error_set(error, "damaged TIFF: too little data for its size");
}

bool tiff_read_layout(TIFF *tiff, TiffLayout *layout, Error *error) {
    uint32_t width = 0, height = 0;
    uint16_t samples = 1, bits = 1, format = SAMPLEFORMAT_UINT, planar = PLANARCONFIG_CONTIG;
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &width);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &height);
    TIFFGetField(tiff, TIFFTAG_SAMPLESPERPIXEL, &samples);
    TIFFGetField(tiff, TIFFTAG_BITSPERSAMPLE, &bits);
    TIFFGetField(tiff, TIFFTAG_SAMPLEFORMAT, &format);
    TIFFGetField(tiff, TIFFTAG_PLANARCONFIG, &planar);
    const NumberKind kind = format == SAMPLEFORMAT_IEEEFP ? NUMBER_FLOAT
                            : format == SAMPLEFORMAT_INT  ? NUMBER_SIGNED
                                                          : NUMBER_UNSIGNED;
    *layout = (TiffLayout){width, height, samples, bits, kind, planar == PLANARCONFIG_SEPARATE};
    if (format > SAMPLEFORMAT_VOID)
        return error_set(error, "a TIFF of complex numbers is not read");
    const bool whole_bytes = bits == 16 || bits == 32 || bits == 64;
    if (!whole_bytes && (kind == NUMBER_FLOAT || bits < 1 + (kind == NUMBER_SIGNED) || bits > 16))
        return error_set(error, "a TIFF of %u-bit %s is not read", bits,
                         kind == NUMBER_FLOAT ? "floats" : "integers");
    if (samples < 1 || samples > MOST_SAMPLES)
        return error_set(error, "a TIFF of %u samples a pixel is not read", samples);
    return image_check_size(width, height, error) &&
           (!TIFFIsTiled(tiff) || check_tiles(tiff, layout, error));
}

// libtiff has put whole bytes into the host's order. Other depths are packed, high bit first.
static double sample_at(const uint8_t *row, size_t index, const TiffLayout *layout) {
    const size_t bits = layout->bits, first = index * bits, end = first + bits;
    if (bits % 8 == 0)
        return number_value(row + first / 8, (NumberType){layout->kind, bits / 8, false});
    const size_t byte_count = (end + 7) / 8 - first / 8;
    const long range = 1L << bits;
    const long value =
        (long)(unsigned_value(row + first / 8, byte_count, true) >> (-end % 8)) % range;
    return (double)(layout->kind == NUMBER_SIGNED && 2 * value >= range ? value - range : value);
}

static void copy_channel(const uint8_t *from, size_t from_step, uint8_t *to, size_t to_step,
                         size_t count, size_t size) {
    for (size_t i = 0; i < count; i++, from += from_step, to += to_step) {
        if (size == 1)
            *to = *from;
        else if (size == 2)
            memcpy(to, from, 2);
        else
            memcpy(to, from, 4);
    }
}

// Puts `count` pixels of a block's row at sample `start` of the image, and on.
static void place_row(const uint8_t *row, size_t count, const Block *block,
                      const TiffLayout *layout, size_t start, Image *image) {
    const size_t size = sample_size(image->type), channels = image->channels;
    const bool as_stored =
        layout->bits == 8 * size && (image->type == SAMPLE_F32) == (layout->kind == NUMBER_FLOAT);
    uint8_t *to = (uint8_t *)image->data + start * size;
    if (as_stored && block->samples == channels) {
        memcpy(to, row, count * channels * size);
        return;
    }
    for (size_t channel = 0; channel < channels && channel < block->samples; channel++) {
        if (as_stored) {
            copy_channel(row + channel * size, block->samples * size, to + channel * size,
                         channels * size, count, size);
            continue;
        }
        for (size_t x = 0; x < count; x++)
            set_sample(to, image->type, x * channels + channel,
                       sample_at(row, x * block->samples + channel, layout));
    }
}

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

static bool read_block(TiffHandle *handle, const TiffLayout *layout, const Block *block, size_t x,
                       size_t y, size_t plane, Image *image) {
    TIFF *tiff = handle->tiff;
    const size_t rows = least(block->height, image->height - y);
    const tmsize_t size = (tmsize_t)((TIFFIsTiled(tiff) ? block->height : rows) * block->row_size);
    const uint32_t index = TIFFIsTiled(tiff)
                               ? TIFFComputeTile(tiff, (uint32_t)x, (uint32_t)y, 0, (uint16_t)plane)
                               : TIFFComputeStrip(tiff, (uint32_t)y, (uint16_t)plane);
    uint16_t compression = COMPRESSION_NONE;
    TIFFGetField(tiff, TIFFTAG_COMPRESSION, &compression);
    // libtiff would go on into the next block.
    if (compression == COMPRESSION_NONE && TIFFGetStrileByteCount(tiff, index) < (uint64_t)size)
        return error_set(handle->error, "damaged TIFF: a strip or tile is too short");
    const tmsize_t got = (TIFFIsTiled(tiff) ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(
        tiff, index, block->bytes, size);
    if (!tiff_library_check(handle, got == size))
        return false;
    for (size_t row = 0; row < rows; row++)
        place_row(block->bytes + row * block->row_size, least(block->width, image->width - x),
                  block, layout, ((y + row) * image->width + x) * image->channels + plane, image);
    return true;
}

static Block block_shape(TIFF *tiff, const TiffLayout *layout) {
    uint32_t width = (uint32_t)layout->width, height = (uint32_t)layout->height;
    if (TIFFIsTiled(tiff)) {
        TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &width);
        TIFFGetField(tiff, TIFFTAG_TILELENGTH, &height);
    } else {
        TIFFGetField(tiff, TIFFTAG_ROWSPERSTRIP, &height);
        height = height > 0 && height < layout->height ? height : (uint32_t)layout->height;
    }
    const size_t samples = layout->planar ? 1 : layout->samples;
    return (Block){width, height, samples, (width * samples * layout->bits + 7) / 8, NULL};
}

bool tiff_read_samples(TiffHandle *handle, const TiffLayout *layout, size_t channels, Image *image,
                       Error *error) {
    const SampleType type = layout->kind != NUMBER_UNSIGNED || layout->bits > 16 ? SAMPLE_F32
                            : layout->bits > 8                                   ? SAMPLE_U16
                                                                                 : SAMPLE_U8;
    if (!image_reshape(image, layout->width, layout->height, channels, type, error))
        return false;
    image->white = number_white(layout->kind, layout->bits);
    Block block = block_shape(handle->tiff, layout);
    block.bytes = memory_allocate(block.height, block.row_size, error);
    bool done = block.bytes != NULL;
    for (size_t plane = 0; done && plane < (layout->planar ? channels : 1); plane++)
        for (size_t y = 0; done && y < image->height; y += block.height)
            for (size_t x = 0; done && x < image->width; x += block.width)
                done = read_block(handle, layout, &block, x, y, plane, image);
    free(block.bytes);
    return done;
}

bool tiff_read_ycbcr(TiffHandle *handle, const TiffLayout *layout, Image *image, Error *error) {
    char reason[REASON_SIZE] = "";
    uint16_t across = 0, down = 0;
    TIFFGetField(handle->tiff, TIFFTAG_YCBCRSUBSAMPLING, &across, &down);
    // With four rows to a chroma sample, libtiff drops the end of a strip at some widths.
    if (layout->bits != 8 || layout->samples != 3 || down > 2 ||
        !TIFFRGBAImageOK(handle->tiff, reason))
        return error_set(error, "this kind of YCbCr TIFF is not read; save it as RGB or grey");
    const size_t count = layout->width * layout->height;
    uint32_t *pixels = memory_allocate(count, sizeof *pixels, error);
    const bool done =
        pixels && image_reshape(image, layout->width, layout->height, 3, SAMPLE_U8, error) &&
        tiff_library_check(handle, TIFFReadRGBAImageOriented(handle->tiff, (uint32_t)layout->width,
                                                             (uint32_t)layout->height, pixels,
                                                             ORIENTATION_TOPLEFT, true));
    for (size_t i = 0; done && i < count; i++)
        memcpy((uint8_t *)image->data + 3 * i, &pixels[i], 3); // red is the lowest byte
    free(pixels);
    return done;
}
