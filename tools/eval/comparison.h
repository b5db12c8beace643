// Lays a field over its truth, pixel for pixel: what scores and error maps have in common.
#pragma once

#include "common/batch/batch.h"
#include "common/io/text/calibration.h"
#include "tools/eval/region.h"

typedef enum { HOLES_WRONG, HOLES_FILL, HOLES_APART } Holes;

typedef struct {
    const char *mask, *exclude, *calibration;
    MaskKeeps mask_keeps;
    Holes holes;
    bool enlarge;
    float truth_scale, max_disparity; // 0 for none
} ComparisonSettings;

// For settings that start with a ComparisonSettings.
extern const Option COMPARISON_OPTIONS[];

// Set `settings`, and zero the rest.
typedef struct {
    const ComparisonSettings *settings;
    Region region;
    Scene scene; // of a calibration for all items
} Comparer;

// Checks the operands, has them read as fields, and declares the files that the settings name.
bool comparer_configure(const Comparer *comparer, Batch *batch, Error *error) MUST_CHECK;

bool comparer_open(Comparer *comparer, Error *error) MUST_CHECK;
void comparer_close(Comparer *comparer);

// After a run in which no item could be compared: names --truth-scale if the truth at `path` lacked
// it.
void comparer_suggest_scale(const Comparer *comparer, const char *path);

typedef enum { PIXEL_LEFT_OUT, PIXEL_HOLE, PIXEL_KNOWN } PixelState;

// All of the truth's size.
typedef struct {
    Image estimate; // with its holes filled
    const float *truth;
    double truth_steps; // in a pixel
    Image states;       // a PixelState in each byte
    Image truth_codes;
} Comparison;

// For any thread. Call comparison_free() whatever the result.
bool comparison_make(const Comparer *comparer, const Item *item, Comparison *comparison,
                     Error *error) MUST_CHECK;
void comparison_free(Comparison *comparison);

static inline NameParts comparison_name_parts(const Item *item) {
    return (NameParts){.number = item->index,
                       .input_path = item->inputs[0]->path,
                       .partner_path = item->inputs[1]->path};
}

static inline double comparison_truth(const Comparison *comparison, size_t sample) {
    return comparison->truth[sample] / comparison->truth_steps;
}

// In square pixels.
static inline double comparison_squared_error(const Comparison *comparison, size_t pixel) {
    const size_t channels = comparison->estimate.channels;
    double sum = 0;
    for (size_t i = pixel * channels; i < (pixel + 1) * channels; i++) {
        const double error =
            (double)((const float *)comparison->estimate.data)[i] - comparison_truth(comparison, i);
        sum += error * error;
    }
    return sum;
}
