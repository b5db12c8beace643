// Writes Y4M: grey as full-range mono, and colour in limited range.
#include "common/io/codecs.h"
#include "common/io/y4m_colour.h"

#include <math.h>

// Players want 4:2:0, but H.264 encoders refuse it at odd sizes.
static unsigned chroma_shift_for(const Image *picture) {
    return picture->width % 2 == 0 && picture->height % 2 == 0;
}

bool y4m_encode_header(const Image *picture, double rate, Buffer *out, Error *error) {
    if (!(rate >= 0.001 && rate <= 1e6))
        return error_set(error, "Y4M cannot hold a rate of %g frames a second", rate);
    long frames = lround(rate * 1000), seconds = 1000;
    const double nominal = round(rate * 1.001); // 29.97 stands for 30000/1001
    if (frames % 1000 != 0 && nominal >= 24 && fabs(rate - nominal / 1.001) < 0.005) {
        frames = (long)nominal * 1000;
        seconds = 1001;
    }
    for (; frames % 10 == 0 && seconds % 10 == 0; frames /= 10)
        seconds /= 10;
    const char *layout = picture->channels == 1      ? "mono XCOLORRANGE=FULL"
                         : chroma_shift_for(picture) ? "420jpeg XCOLORRANGE=LIMITED"
                                                     : "444 XCOLORRANGE=LIMITED";
    return buffer_printf(out, error, "YUV4MPEG2 W%zu H%zu F%ld:%ld Ip A1:1 C%s\n", picture->width,
                         picture->height, frames, seconds, layout);
}

static inline float luma_of(float red, float green, float blue) {
    return RED_SHARE * red + GREEN_SHARE * green + BLUE_SHARE * blue;
}

static void write_luma(const uint8_t *restrict rgb, uint8_t *restrict lumas, size_t count) {
    for (size_t i = 0; i < count; i++, rgb += 3)
        lumas[i] = (uint8_t)(luma_of(rgb[0], rgb[1], rgb[2]) * (LIMITED_LUMA_SPAN / 255.0F) +
                             (LIMITED_BLACK + 0.5F));
}

// Each sample is the mean of a 2x2 block, whose corners coincide when nothing is subsampled.
static void write_chroma_row(const Image *picture, size_t y, unsigned shift,
                             uint8_t *restrict blues, uint8_t *restrict reds) {
    const float gain = LIMITED_CHROMA_SPAN / 255.0F / 4 / 2;
    const uint8_t *upper = image_row(picture, y << shift);
    const uint8_t *lower = image_row(picture, (y << shift) + shift);
    const size_t count = picture->width >> shift;
    for (size_t x = 0; x < count; x++) {
        const size_t left = 3 * (x << shift), right = left + 3 * shift;
        float sums[3];
        for (size_t channel = 0; channel < 3; channel++)
            sums[channel] = (float)(upper[left + channel] + upper[right + channel] +
                                    lower[left + channel] + lower[right + channel]);
        const float luma = luma_of(sums[0], sums[1], sums[2]);
        blues[x] = (uint8_t)((sums[2] - luma) * (gain / (1 - BLUE_SHARE)) + (CHROMA_ZERO + 0.5F));
        reds[x] = (uint8_t)((sums[0] - luma) * (gain / (1 - RED_SHARE)) + (CHROMA_ZERO + 0.5F));
    }
}

bool y4m_encode(const Image *picture, Buffer *out, Error *error) {
    const size_t count = picture->width * picture->height;
    if (!buffer_printf(out, error, "FRAME\n"))
        return false;
    if (picture->channels == 1)
        return buffer_append(out, picture->data, count, error);
    const unsigned shift = chroma_shift_for(picture);
    const size_t width = picture->width >> shift, height = picture->height >> shift;
    uint8_t *planes = buffer_extend(out, count + 2 * width * height, error);
    if (!planes)
        return false;
    write_luma(picture->data, planes, count);
    for (size_t y = 0; y < height; y++)
        write_chroma_row(picture, y, shift, planes + count + y * width,
                         planes + count + (height + y) * width);
    return true;
}
