// The tables that a plan puts into device memory.
#pragma once

#include "kernels/features/features_stages.h"

// Compares two squares of a patch, given by their top-left samples. `threshold` is for the first's
// sum less the second's, in BOX_THRESHOLD_UNITs to the patch's contrast.
typedef struct {
    uint8_t first_x, first_y, second_x, second_y, side;
    int16_t threshold;
} BoxPair;

// Trained by scripts/train_boxes.py. bad256 is the first half of bad512.
extern const BoxPair BOX_PAIRS[BOX_TEST_COUNT];

void features_make_box_tests(BoxTest tests[BOX_TEST_COUNT]);

// See FeaturesJob.centroid_weights. `weights` comes zeroed.
void features_make_centroid_weights(int patch, bool taper, int16_t *weights);
