// What the samples of a TIFF page mean.
#include "common/io/tiff/library.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TAG_NO_DATA = 42113, NUMBER_TEXT_SIZE = 64 };

typedef struct {
    const Buffer *extents;
    size_t last; // the place of the one that was last read
} Page;

// Reads come in the order in which the extents were kept, so the search starts at the last.
static bool read_extents(TiffHandle *handle, uint64_t offset, size_t size, uint8_t *bytes) {
    Page *page = handle->context;
    const size_t start = page->last;
    size_t place = start;
    do {
        Extent extent;
        memcpy(&extent, page->extents->data + place, sizeof extent);
        if (offset >= extent.offset && size <= extent.size &&
            offset - extent.offset <= extent.size - size) {
            memcpy(bytes, page->extents->data + place + sizeof extent + (offset - extent.offset),
                   size);
            page->last = place;
            return true;
        }
        place = (place + sizeof extent + extent.size) % page->extents->size;
    } while (place != start);
    return error_set(handle->error, "damaged TIFF: a strip or tile is too short");
}

// The text is rounded as the samples were. Writers print the ends of a type's range too short.
static void read_no_data(TIFF *tiff, Raster *raster) {
    uint32_t length = 0;
    const char *stored = tiff_private_tag(tiff, TAG_NO_DATA, TIFF_ASCII, &length);
    char text[NUMBER_TEXT_SIZE], *end = NULL;
    (void)snprintf(text, sizeof text, "%.*s", (int)length, stored ? stored : "");
    const long double value = raster->no_data = strtold(text, &end);
    raster->has_no_data = end != text;
    if (raster->number.kind != NUMBER_FLOAT)
        return;
    const bool doubles = raster->number.size == sizeof(double);
    const long double most = doubles ? DBL_MAX : FLT_MAX;
    raster->no_data = fabsl(fabsl(value) / most - 1) < 1e-5 ? copysignl(most, value)
                      : doubles                             ? strtod(text, NULL)
                                                            : strtof(text, NULL);
}

// OpenCV writes alpha without saying so.
static Alpha find_alpha(const TiffHandle *handle, const Raster *raster) {
    uint16_t count = 0;
    const uint16_t *extras = NULL;
    TIFFGetField(handle->tiff, TIFFTAG_EXTRASAMPLES, &count, &extras);
    if (handle->guessed_extras)
        return raster->colours == 3 && raster->channels == 4 ? ALPHA_STRAIGHT : ALPHA_NONE;
    return count > 0 && raster->channels == raster->colours + count ? (Alpha)extras[0] : ALPHA_NONE;
}

// Flipping the bits of an integer inverts it, whether it is signed or not.
static bool invert(uint8_t *bytes, Raster *raster, Error *error) {
    const NumberType number = raster->number;
    const bool floats = number.kind == NUMBER_FLOAT;
    const bool doubles = floats && number.size == sizeof(double);
    if (floats && number.size < sizeof(float))
        return error_set(error, "a TIFF of 16-bit floats with white as zero is not read");
    const uint64_t ones = raster->white > 0 ? raster->white : UINT64_MAX >> (64 - 8 * number.size);
    for (size_t i = 0; i < raster->width * raster->height; i++, bytes += raster->pixel_step) {
        if (doubles)
            *(double *)bytes = 1 - *(double *)bytes;
        else if (floats)
            *(float *)bytes = 1 - *(float *)bytes;
        else
            memcpy(bytes, &(uint64_t){unsigned_value(bytes, number.size, false) ^ ones},
                   number.size);
    }
    raster->no_data = doubles  ? 1 - (double)raster->no_data
                      : floats ? 1 - (float)raster->no_data
                               : (number.kind == NUMBER_SIGNED ? -1.0L : ones) - raster->no_data;
    return true;
}

// 1, 2 and 4 bits become 8, as they do in PNG.
static void widen(uint8_t *samples, Raster *raster) {
    if (raster->white == 0 || raster->white >= UINT8_MAX || UINT8_MAX % raster->white != 0)
        return;
    const unsigned gain = UINT8_MAX / raster->white;
    for (size_t i = 0; i < raster_byte_count(raster); i++)
        samples[i] = (uint8_t)(samples[i] * gain);
    raster->white = UINT8_MAX;
    raster->no_data *= gain;
}

static bool apply_palette(TIFF *tiff, const Raster *raster, const uint8_t *indices, Image *image,
                          Error *error) {
    const uint16_t *map[3] = {NULL};
    if (raster->white == 0 || !TIFFGetField(tiff, TIFFTAG_COLORMAP, &map[0], &map[1], &map[2]))
        return error_set(error, "damaged TIFF: its palette is missing");
    // Most palettes hold 8-bit colours: times 257, times 256 or, against the standard, unscaled.
    bool widened = true, unscaled = true, grey = true;
    for (size_t i = 0; i <= raster->white; i++) {
        for (size_t channel = 0; channel < 3; channel++) {
            const unsigned entry = map[channel][i];
            widened &= entry % 257 == 0 || entry % 256 == 0;
            unscaled &= entry <= UINT8_MAX;
            grey &= entry == map[0][i];
        }
    }
    const size_t colours = grey ? 1 : 3;
    if (!image_reshape(image, raster->width, raster->height, colours + raster->channels - 1,
                       widened || unscaled ? SAMPLE_U8 : SAMPLE_U16, error))
        return false;
    for (size_t i = 0; i < image->width * image->height; i++, indices += raster->pixel_step)
        for (size_t channel = 0; channel < colours; channel++)
            set_sample(image->data, image->type, i * image->channels + channel,
                       map[channel][unsigned_value(indices, raster->number.size, false)] >>
                           (widened ? 8 : 0));
    return true;
}

static bool apply_inks(TIFF *tiff, const Raster *raster, const uint8_t *inks, Image *image,
                       Error *error) {
    if (tiff_short(tiff, TIFFTAG_INKSET) != INKSET_CMYK || raster->white == 0)
        return error_set(error, "a TIFF of inks other than CMYK of up to 16 bits is not read");
    if (!image_reshape(image, raster->width, raster->height, raster->channels - 1,
                       number_sample_type(raster->number), error))
        return false;
    const double white = image->white = (float)raster->white;
    for (size_t i = 0; i < image->width * image->height; i++) {
        const double paper = 1 - (double)raster_value(raster, inks, i, 3) / white;
        for (size_t channel = 0; channel < 3; channel++)
            set_sample(image->data, image->type, i * image->channels + channel,
                       (white - (double)raster_value(raster, inks, i, channel)) * paper + 0.5);
    }
    return true;
}

// The colour of no data may be that of other pixels too, so it becomes a grey that none has.
static bool carry_no_data(const Raster *raster, const uint8_t *bytes, size_t colours, Image *image,
                          Error *error) {
    bool used[UINT16_MAX + 2] = {false};
    for (size_t i = 0, at = 0; at < image_sample_count(image); i++, at += image->channels) {
        const float level = image_sample(image, at);
        used[(size_t)level] |= !raster_lacks_data(raster, bytes, i) &&
                               image_sample(image, at + colours / 2) == level &&
                               image_sample(image, at + colours - 1) == level;
    }
    const size_t level = (size_t)((const bool *)memchr(used, false, sizeof used) - used);
    if ((float)level > image->white)
        return error_set(error, "the TIFF's colours leave no value to mark its missing data");
    image->has_no_data = true;
    image->no_data = (uint16_t)level;
    for (size_t i = 0; i < image->width * image->height; i++)
        for (size_t channel = 0; channel < colours && raster_lacks_data(raster, bytes, i);
             channel++)
            set_sample(image->data, image->type, i * image->channels + channel, (double)level);
    return true;
}

// Indices or inks become grey or RGB, and the extra samples follow them.
static bool replace_colours(TIFF *tiff, Image *storage, Raster *raster, Error *error) {
    const size_t extras = raster->channels - raster->colours;
    Image image = {0};
    bool done = (raster->colours == 4 ? apply_inks : apply_palette)(tiff, raster, storage->data,
                                                                    &image, error) &&
                (!raster->has_no_data ||
                 carry_no_data(raster, storage->data, image.channels - extras, &image, error));
    for (size_t i = 0; done && i < image.width * image.height; i++)
        for (size_t back = 1; back <= extras; back++)
            set_sample(image.data, image.type, (i + 1) * image.channels - back,
                       (double)raster_value(raster, storage->data, i, raster->channels - back) *
                           image.white / raster->white);
    const Alpha alpha = raster->alpha;
    *raster = raster_of_image(&image);
    raster->colours = image.channels - extras;
    raster->alpha = alpha;
    image_free(storage);
    *storage = image;
    return done;
}

static bool read_page(TiffHandle *handle, Image *storage, Raster *raster, Error *error) {
    TIFF *tiff = handle->tiff;
    uint16_t photometric =
        tiff_short(tiff, TIFFTAG_SAMPLESPERPIXEL) < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB;
    TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &photometric);
    const bool inked = photometric == PHOTOMETRIC_SEPARATED,
               ycbcr = photometric == PHOTOMETRIC_YCBCR;
    if (photometric > PHOTOMETRIC_PALETTE && !inked && !ycbcr)
        return error_set(
            error,
            "a TIFF of Lab, LogLuv or a camera's raw colours is not read; save it as RGB or grey");
    if (!tiff_read_samples(handle, storage, raster))
        return false;
    const bool rgb = photometric == PHOTOMETRIC_RGB || (ycbcr && raster->channels > 1);
    raster->colours = inked ? 4 : rgb ? 3 : 1;
    if (raster->channels < raster->colours)
        return error_set(error, "damaged TIFF: its colours need %zu samples a pixel, not %zu",
                         raster->colours, raster->channels);
    raster->alpha = find_alpha(handle, raster);
    raster->is_lossy = tiff_short(tiff, TIFFTAG_COMPRESSION) == COMPRESSION_JPEG;
    read_no_data(tiff, raster);
    if ((inked || photometric == PHOTOMETRIC_PALETTE) &&
        !replace_colours(tiff, storage, raster, error))
        return false;
    if (photometric == PHOTOMETRIC_MINISWHITE && !invert(storage->data, raster, error))
        return false;
    widen(storage->data, raster);
    raster_turn(raster, (int)tiff_short(tiff, TIFFTAG_ORIENTATION));
    return true;
}

bool tiff_unpack(const Packet *packet, Image *storage, Raster *raster, Error *error) {
    Page page = {.extents = &packet->bytes};
    TiffHandle handle = {.read = read_extents, .context = &page, .error = error};
    if (!tiff_open(&handle, "rC")) // with a long uncompressed strip chopped up
        return false;
    const bool done = read_page(&handle, storage, raster, error);
    TIFFClose(handle.tiff);
    return done;
}
