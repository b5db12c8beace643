// What the samples of a TIFF page mean. Alpha and other extra samples are ignored.
#include "common/io/codecs.h"
#include "common/io/tiff_samples.h"
#include "common/io/upright.h"

#include <math.h>

typedef struct {
    TiffHandle handle;
    TiffLayout layout;
    uint16_t photometric;
    float no_data;
    uint64_t stored_bytes;
} Page;

static void mark_no_data(Image *image, float no_data) {
    if (image->type != SAMPLE_F32) {
        image->has_no_data = no_data >= 0 && no_data <= image->white && no_data == floorf(no_data);
        image->no_data = image->has_no_data ? (uint16_t)no_data : 0;
        return;
    }
    float *samples = image->data;
    for (size_t i = 0; i < image_sample_count(image); i++)
        samples[i] = samples[i] == no_data ? NAN : samples[i];
}

static bool read_stored(Page *page, size_t channels, Image *image, Error *error) {
    if (page->layout.samples < channels)
        return error_set(error, "damaged TIFF: its colours need %zu samples a pixel, not %zu",
                         channels, page->layout.samples);
    if (!tiff_read_samples(&page->handle, &page->layout, channels, image, error))
        return false;
    mark_no_data(image, page->no_data);
    return true;
}

static void invert(Image *image, NumberKind kind) {
    const double sum = kind == NUMBER_SIGNED ? -1 : image->white; // of a value and its inverse
    for (size_t i = 0; i < image_sample_count(image); i++)
        set_sample(image->data, image->type, i, sum - image_sample(image, i));
}

// 1, 2 and 4 bits become 8, as they do in PNG.
static void widen(Image *image) {
    if (image->type != SAMPLE_U8 || image->white == UINT8_MAX || UINT8_MAX % (int)image->white != 0)
        return;
    const int gain = UINT8_MAX / (int)image->white;
    uint8_t *samples = image->data;
    for (size_t i = 0; i < image_sample_count(image); i++)
        samples[i] = (uint8_t)(samples[i] * gain);
    image->white = UINT8_MAX;
}

static bool apply_palette(const Page *page, const Image *indices, Image *image, Error *error) {
    const uint16_t *map[3] = {NULL};
    if (indices->type == SAMPLE_F32 ||
        !TIFFGetField(page->handle.tiff, TIFFTAG_COLORMAP, &map[0], &map[1], &map[2]))
        return error_set(error, "damaged TIFF: its palette is missing");
    // Most palettes hold 8-bit colours: times 257, times 256 or, against the standard, unscaled.
    bool widened = true, unscaled = true, grey = true;
    for (size_t i = 0; i <= (size_t)indices->white; i++) {
        for (size_t channel = 0; channel < 3; channel++) {
            const unsigned entry = map[channel][i];
            widened &= entry % 257 == 0 || entry % 256 == 0;
            unscaled &= entry <= UINT8_MAX;
            grey &= entry == map[0][i];
        }
    }
    const size_t channels = grey ? 1 : 3;
    if (!image_reshape(image, indices->width, indices->height, channels,
                       widened || unscaled ? SAMPLE_U8 : SAMPLE_U16, error))
        return false;
    for (size_t i = 0; i < image_sample_count(indices); i++)
        for (size_t channel = 0; channel < channels; channel++)
            set_sample(image->data, image->type, i * channels + channel,
                       map[channel][(size_t)image_sample(indices, i)] >> (widened ? 8 : 0));
    return true;
}

static bool apply_inks(const Page *page, const Image *inks, Image *image, Error *error) {
    uint16_t set = INKSET_CMYK;
    TIFFGetField(page->handle.tiff, TIFFTAG_INKSET, &set);
    if (set != INKSET_CMYK || page->layout.kind == NUMBER_SIGNED)
        return error_set(error, "a TIFF of inks other than plain CMYK is not read");
    if (!image_reshape(image, inks->width, inks->height, 3, inks->type, error))
        return false;
    const double white = image->white = inks->white, half = inks->type == SAMPLE_F32 ? 0 : 0.5;
    for (size_t i = 0; i < inks->width * inks->height; i++) {
        const double paper = 1 - image_sample(inks, 4 * i + 3) / white;
        for (size_t channel = 0; channel < 3; channel++)
            set_sample(image->data, image->type, 3 * i + channel,
                       (white - image_sample(inks, 4 * i + channel)) * paper + half);
    }
    return true;
}

static bool refuse_colours(unsigned photometric, Error *error) {
    enum { SENSOR_MOSAIC = 32803, LINEAR_RAW = 34892 };
    const bool lab = photometric >= PHOTOMETRIC_CIELAB && photometric <= PHOTOMETRIC_ITULAB;
    const bool log = photometric == PHOTOMETRIC_LOGL || photometric == PHOTOMETRIC_LOGLUV;
    const bool raw = photometric == SENSOR_MOSAIC || photometric == LINEAR_RAW;
    return error_set(error, "a TIFF of %s colours is not read; save it as RGB or grey",
                     lab   ? "Lab"
                     : log ? "LogLuv"
                     : raw ? "a camera's raw"
                           : "unknown");
}

static bool read_colours(Page *page, Image *image, Error *error) {
    const unsigned photometric = page->photometric;
    if (photometric == PHOTOMETRIC_PALETTE || photometric == PHOTOMETRIC_SEPARATED) {
        const bool inked = photometric == PHOTOMETRIC_SEPARATED;
        Image stored = {0};
        const bool done = read_stored(page, inked ? 4 : 1, &stored, error) &&
                          (inked ? apply_inks : apply_palette)(page, &stored, image, error);
        image_free(&stored);
        return done;
    }
    if (photometric == PHOTOMETRIC_YCBCR)
        return tiff_read_ycbcr(&page->handle, &page->layout, image, error);
    if (photometric > PHOTOMETRIC_RGB)
        return refuse_colours(photometric, error);
    if (!read_stored(page, photometric == PHOTOMETRIC_RGB ? 3 : 1, image, error))
        return false;
    if (photometric == PHOTOMETRIC_MINISWHITE)
        invert(image, page->layout.kind);
    return true;
}

// Two floats a pixel, of which the second is no alpha.
static bool holds_flow(const Page *page) {
    uint16_t count = 0;
    const uint16_t *extras = NULL;
    TIFFGetField(page->handle.tiff, TIFFTAG_EXTRASAMPLES, &count, &extras);
    return page->layout.kind == NUMBER_FLOAT && page->layout.samples == 2 &&
           (count == 0 || extras[0] == EXTRASAMPLE_UNSPECIFIED);
}

static bool read_picture(Page *page, bool grey, Image *image, Error *error) {
    if (holds_flow(page))
        return error_set(error, "a flow field, not a picture");
    if (!read_colours(page, image, error))
        return false;
    widen(image);
    if (grey && image->channels == 3)
        mix_in_place(image);
    return true;
}

static bool read_field(Page *page, Content content, Image *field, Error *error) {
    const TiffLayout *layout = &page->layout;
    if (layout->kind != NUMBER_FLOAT)
        return error_set(error, "a TIFF of integers, not %s; save it as floats, in pixels",
                         content_field_name(content));
    if (layout->samples > 2)
        return error_set(error, "a colour picture, not %s", content_field_name(content));
    return read_stored(page, holds_flow(page) ? 2 : 1, field, error);
}

static bool read_page(Page *page, Content content, Image *image, Error *error) {
    TIFF *tiff = page->handle.tiff;
    uint16_t compression = COMPRESSION_NONE;
    TIFFGetField(tiff, TIFFTAG_COMPRESSION, &compression);
    if (!TIFFIsCODECConfigured(compression))
        return error_set(error, "this build does not read TIFF compression %u", compression);
    if (!tiff_read_layout(tiff, &page->layout, error) ||
        !tiff_check_amount(tiff, &page->layout, page->stored_bytes, error))
        return false;
    if (!TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &page->photometric))
        page->photometric = page->layout.samples < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB;
    if (page->photometric == PHOTOMETRIC_YCBCR && page->layout.samples == 1)
        page->photometric = PHOTOMETRIC_MINISBLACK;
    if (content == CONTENT_GREY || content == CONTENT_COLOUR)
        return read_picture(page, content == CONTENT_GREY, image, error);
    return read_field(page, content, image, error);
}

bool tiff_decode(const Packet *packet, Content content, Image *image, Error *error) {
    Page page = {.no_data = packet->tiff.no_data, .stored_bytes = packet->tiff.stored_bytes};
    if (!tiff_library_open(&page.handle, &packet->bytes, error))
        return false;
    const bool done = read_page(&page, content, image, error);
    TIFFClose(page.handle.tiff);
    return done && upright_turn(image, packet->tiff.orientation, error);
}
