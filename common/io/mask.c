// A mask as its author drew it, whatever the paint program and the format have made of it.
#include "common/io/codecs.h"

#include <math.h>

enum { BLOCK = 8 }; // of JPEG

// The largest sample in a block and the eight around it.
static float peak_near(const Image *grey, size_t left, size_t top) {
    float peak = 0;
    for (size_t y = top > 0 ? top - BLOCK : 0; y < top + 2 * BLOCK && y < grey->height; y++)
        for (size_t x = left > 0 ? left - BLOCK : 0; x < left + 2 * BLOCK && x < grey->width; x++)
            peak = fmaxf(peak, image_sample(grey, y * grey->width + x));
    return peak;
}

// Ringing stays near its edge, and under 0.4 of its height, so a dim shape elsewhere survives. What
// is far dimmer than the brightest shape is the rounding of black.
static bool remove_ringing(Image *grey, Error *error) {
    const size_t across = (grey->width + BLOCK - 1) / BLOCK,
                 down = (grey->height + BLOCK - 1) / BLOCK;
    Image blocks = {0};
    if (!image_reshape(&blocks, across, down, 1, SAMPLE_F32, error))
        return false;
    float *peaks = blocks.data, brightest = 0;
    for (size_t i = 0; i < across * down; i++) {
        peaks[i] = peak_near(grey, i % across * BLOCK, i / across * BLOCK);
        brightest = fmaxf(brightest, peaks[i]);
    }
    for (size_t y = 0, i = 0; y < grey->height; y++) {
        for (size_t x = 0; x < grey->width; x++, i++) {
            const float value = image_sample(grey, i), peak = peaks[y / BLOCK * across + x / BLOCK];
            if (value < 0.4F * peak || value < brightest / 16)
                set_sample(grey->data, grey->type, i, 0);
            else if (value > 0.75F * grey->white)
                set_sample(grey->data, grey->type, i, grey->white);
        }
    }
    image_free(&blocks);
    return true;
}

// The alpha above which a pixel is drawn; NaN where no pixel is transparent, and the colours
// decide.
static float find_alpha_threshold(const Raster *raster, const uint8_t *bytes) {
    float least = INFINITY, most = 0;
    for (size_t i = 0; raster->alpha && i < raster->width * raster->height; i++) {
        const float alpha = (float)raster_value(raster, bytes, i, raster->colours);
        least = fminf(least, alpha);
        most = fmaxf(most, alpha);
    }
    return least <= most / 2 ? most / 2 : NAN;
}

bool mask_decode(const Raster *raster, const uint8_t *bytes, Image *mask, Error *error) {
    if (!raster_decode(raster, bytes, raster->is_lossy, mask, error))
        return false;
    const float threshold = find_alpha_threshold(raster, bytes);
    const size_t channels = mask->channels;
    for (size_t i = 0; i < mask->width * mask->height; i++) {
        bool kept = !raster_lacks_data(raster, bytes, i);
        for (size_t channel = 0; channel < channels; channel++)
            kept &= !isnan(image_sample(mask, i * channels + channel));
        if (kept && isnan(threshold))
            continue;
        kept = kept && raster_value(raster, bytes, i, raster->colours) > threshold;
        for (size_t channel = 0; channel < channels; channel++)
            set_sample(mask->data, mask->type, i * channels + channel, kept ? mask->white : 0);
    }
    mask->has_no_data = false;
    return !raster->is_lossy || remove_ringing(mask, error);
}
