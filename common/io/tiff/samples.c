// The samples of a TIFF page, as they are stored.
#include "common/base/memory.h"
#include "common/io/tiff/library.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_SAMPLES = 1024, ANY_TILE_SIDE = 4096, REASON_SIZE = 1024 };

// A strip or a tile, decoded.
typedef struct {
    size_t width, height, samples;
    unsigned bits; // of a sample
    size_t row_size;
    uint8_t *bytes;
} Block;

static bool check_coding(TIFF *tiff, Error *error) {
    const unsigned compression = tiff_short(tiff, TIFFTAG_COMPRESSION);
    if (compression == COMPRESSION_OJPEG)
        return error_set(error, "TIFF with the obsolete kind of JPEG compression is not read");
    if (!TIFFIsCODECConfigured((uint16_t)compression))
        return error_set(error, "this build does not read TIFF compression %u", compression);
    return tiff_long(tiff, TIFFTAG_IMAGEDEPTH) <= 1 ||
           error_set(error, "a TIFF volume is not read; save its slices as pages");
}

static bool read_layout(TIFF *tiff, Raster *raster, Block *block, Error *error) {
    const unsigned samples = tiff_short(tiff, TIFFTAG_SAMPLESPERPIXEL),
                   bits = tiff_short(tiff, TIFFTAG_BITSPERSAMPLE);
    const unsigned format = tiff_short(tiff, TIFFTAG_SAMPLEFORMAT);
    const NumberKind kind = format == SAMPLEFORMAT_IEEEFP ? NUMBER_FLOAT
                            : format == SAMPLEFORMAT_INT  ? NUMBER_SIGNED
                                                          : NUMBER_UNSIGNED;
    if (format > SAMPLEFORMAT_VOID)
        return error_set(error, "a TIFF of complex numbers is not read");
    const bool whole_bytes = bits == 16 || bits == 32 || bits == 64;
    if (!whole_bytes && (kind == NUMBER_FLOAT || bits < 1U + (kind == NUMBER_SIGNED) || bits > 16))
        return error_set(error, "a TIFF of %u-bit %s is not read", bits,
                         kind == NUMBER_FLOAT ? "floats" : "integers");
    if (samples < 1 || samples > MOST_SAMPLES)
        return error_set(error, "a TIFF of %u samples a pixel is not read", samples);
    const size_t width = tiff_long(tiff, TIFFTAG_IMAGEWIDTH),
                 height = tiff_long(tiff, TIFFTAG_IMAGELENGTH);
    *raster = raster_packed(width, height, samples, (NumberType){kind, (bits + 7) / 8, false});
    raster->white = kind == NUMBER_UNSIGNED && bits <= 16 ? (1U << bits) - 1 : 0;

    const bool tiled = TIFFIsTiled(tiff),
               planar = tiff_short(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    *block = (Block){.width = tiled ? tiff_long(tiff, TIFFTAG_TILEWIDTH) : width,
                     .height = tiff_long(tiff, tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP),
                     .samples = planar ? 1 : samples,
                     .bits = bits};
    if (!tiled && (block->height == 0 || block->height > height))
        block->height = height;
    block->row_size = (block->width * block->samples * bits + 7) / 8;
    return (block->width > 0 && block->width <= 2 * width + ANY_TILE_SIDE && block->height > 0 &&
            block->height <= 2 * height + ANY_TILE_SIDE) ||
           error_set(error, "damaged TIFF: tiles of %zux%zu in a picture of %zux%zu", block->width,
                     block->height, width, height);
}

// Depths of part of a byte are packed, high bit first. A signed value fills the result.
static uint64_t unpack_bits(const uint8_t *row, size_t index, size_t bits, NumberKind kind) {
    const size_t first = index * bits, end = first + bits;
    const uint64_t range = (uint64_t)1 << bits;
    const uint64_t value =
        (unsigned_value(row + first / 8, (end + 7) / 8 - first / 8, true) >> (-end % 8)) % range;
    return kind == NUMBER_SIGNED && 2 * value >= range ? value - range : value;
}

// Puts `count` pixels of a block's row at `to`. libtiff has put whole bytes into the host's order.
static void place_row(const uint8_t *row, size_t count, const Block *block, const Raster *raster,
                      uint8_t *to) {
    const size_t size = raster->number.size;
    const size_t step = block->samples == raster->channels ? size : (size_t)raster->pixel_step;
    count *= block->samples;
    if (block->bits % 8 != 0) {
        for (size_t i = 0; i < count; i++)
            memcpy(to + i * step,
                   &(uint64_t){unpack_bits(row, i, block->bits, raster->number.kind)}, size);
    } else if (step == size) {
        memcpy(to, row, count * size);
    } else {
        for (size_t byte = 0; byte < size; byte++)
            for (size_t i = 0; i < count; i++)
                to[i * step + byte] = row[i * size + byte];
    }
}

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

static bool read_block(TiffHandle *handle, uint32_t index, const Block *block, size_t x, size_t y,
                       const Raster *raster, uint8_t *plane) {
    TIFF *tiff = handle->tiff;
    const size_t rows = least(block->height, raster->height - y);
    const tmsize_t size = (tmsize_t)((TIFFIsTiled(tiff) ? block->height : rows) * block->row_size);
    // libtiff would go on into the next block.
    if (tiff_short(tiff, TIFFTAG_COMPRESSION) == COMPRESSION_NONE &&
        TIFFGetStrileByteCount(tiff, index) < (uint64_t)size)
        return error_set(handle->error, "damaged TIFF: a strip or tile is too short");
    const tmsize_t got = (TIFFIsTiled(tiff) ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(
        tiff, index, block->bytes, size);
    if (!tiff_check(handle, got == size))
        return false;
    for (size_t row = 0; row < rows; row++)
        place_row(block->bytes + row * block->row_size, least(block->width, raster->width - x),
                  block, raster,
                  plane + ((y + row) * raster->width + x) * (size_t)raster->pixel_step);
    return true;
}

static bool read_ycbcr(TiffHandle *handle, const Raster *raster, uint8_t *rgb) {
    TIFF *tiff = handle->tiff;
    char reason[REASON_SIZE] = "";
    uint16_t across = 0, down = 0;
    TIFFGetField(tiff, TIFFTAG_YCBCRSUBSAMPLING, &across, &down);
    // With four rows to a chroma sample, libtiff drops the end of a strip at some widths.
    if (raster->white != UINT8_MAX || raster->channels != 3 || down > 2 ||
        !TIFFRGBAImageOK(tiff, reason))
        return error_set(handle->error,
                         "this kind of YCbCr TIFF is not read; save it as RGB or grey");
    const size_t count = raster->width * raster->height;
    const int unturned = (int)tiff_short(tiff, TIFFTAG_ORIENTATION);
    uint32_t *pixels = memory_allocate(count, sizeof *pixels, handle->error);
    const bool done =
        pixels && tiff_check(handle, TIFFReadRGBAImageOriented(tiff, (uint32_t)raster->width,
                                                               (uint32_t)raster->height, pixels,
                                                               unturned, true));
    for (size_t i = 0; done && i < count; i++)
        memcpy(rgb + 3 * i, &pixels[i], 3); // red is the lowest byte
    free(pixels);
    return done;
}

bool tiff_read_samples(TiffHandle *handle, Image *storage, Raster *raster) {
    Block block;
    if (!check_coding(handle->tiff, handle->error) ||
        !read_layout(handle->tiff, raster, &block, handle->error) ||
        !image_reshape(storage, raster->width, raster->height, (size_t)raster->pixel_step,
                       SAMPLE_U8, handle->error))
        return false;
    handle->in_samples = true;
    if (tiff_short(handle->tiff, TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_YCBCR && raster->channels > 1)
        return read_ycbcr(handle, raster, storage->data);
    block.bytes = memory_allocate(block.height, block.row_size, handle->error);
    bool done = block.bytes != NULL;
    uint32_t index = 0;
    for (size_t plane = 0; done && plane < raster->channels; plane += block.samples)
        for (size_t y = 0; done && y < raster->height; y += block.height)
            for (size_t x = 0; done && x < raster->width; x += block.width)
                done = read_block(handle, index++, &block, x, y, raster,
                                  (uint8_t *)storage->data + plane * raster->channel_step);
    free(block.bytes);
    return done;
}
