#include "tools/support/deep_frame.h"

#include <math.h>
#include <stdlib.h>

// The bits that widening added, or 0 for a picture that has more than 8 bits' worth of levels.
// Shifting and scaling both leave the old level in the top bits, and give it one new value.
static int find_added_bits(const Image *picture, float white, const Image *mask) {
    int added = 1;
    while (added < 8 && white > (float)((256 << added) - 1))
        added++;
    if (picture->type != SAMPLE_U16 || white != (float)((256 << added) - 1))
        return 0;
    const uint16_t *samples = picture->data;
    const uint8_t *kept = mask ? mask->data : NULL;
    uint16_t value_of_level[FRAME_WHITE + 1] = {0};
    bool shifted = true, scaled = true;
    for (size_t i = 0, count = image_sample_count(picture); i < count; i++) {
        const int value = samples[i], level = value >> added;
        if ((kept && !kept[i]) || value == 0 ||
            (level <= FRAME_WHITE && value == value_of_level[level]))
            continue;
        if (level == 0 || level > FRAME_WHITE || value_of_level[level] != 0)
            return 0;
        value_of_level[level] = (uint16_t)value;
        shifted &= value == level << added;
        scaled &= abs(value * FRAME_WHITE - level * (int)white) < FRAME_WHITE;
    }
    return shifted || scaled ? added : 0;
}

bool deep_frame_scale(const Image *picture, float white, const Image *mask, Image *scaled,
                      Error *error) {
    if (!image_reshape(scaled, picture->width, picture->height, 1, SAMPLE_F32, error))
        return false;
    float *samples = scaled->data;
    const size_t count = image_sample_count(picture);
    const int added_bits = find_added_bits(picture, white, mask);
    if (added_bits > 0) {
        const uint16_t *widened = picture->data;
        for (size_t i = 0; i < count; i++) {
            const int level = widened[i] >> added_bits;
            samples[i] = (float)(level < FRAME_WHITE ? level : FRAME_WHITE);
        }
        return true;
    }
    const double gain = FRAME_WHITE / (double)white;
    for (size_t i = 0; i < count; i++) {
        const float value = (float)(image_sample(picture, i) * gain);
        samples[i] = value > 0 ? (value < FRAME_WHITE ? value : FRAME_WHITE) : 0;
    }
    return true;
}
