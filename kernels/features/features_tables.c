#include "kernels/features/features_tables.h"

const BoxPair BOX_PAIRS[BOX_TEST_COUNT] = {
#include "data/box_pairs.inc"
};

void features_make_box_tests(BoxTest tests[BOX_TEST_COUNT]) {
    for (int i = 0; i < BOX_TEST_COUNT; i++) {
        const BoxPair *pair = &BOX_PAIRS[i];
        tests[i] = (BoxTest){.first = (uint16_t)(pair->first_y * SUMS_SIDE + pair->first_x),
                             .second = (uint16_t)(pair->second_y * SUMS_SIDE + pair->second_x),
                             .side = pair->side,
                             .threshold = pair->threshold};
    }
}

// The most that keeps the moments of the widest patch within 32 bits.
enum { TAPER_PEAK = 12 };

void features_make_centroid_weights(int patch, bool taper, int16_t *weights) {
    const int radius = patch / 2, pitch = centroid_pitch(patch);
    for (int dy = -radius; dy <= radius; dy++) {
        for (int dx = -radius; dx <= radius; dx++) {
            const double nearness = 1 - 4.0 * (dx * dx + dy * dy) / (patch * patch);
            if (nearness <= 0)
                continue;
            const double weight = taper ? TAPER_PEAK * nearness * nearness : 1;
            const size_t i = pixel_index(dx + radius, dy + radius, pitch);
            weights[i] = (int16_t)lround(dx * weight);
            weights[i + pixel_index(0, patch, pitch)] = (int16_t)lround(dy * weight);
        }
    }
}
