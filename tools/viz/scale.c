#include "tools/viz/scale.h"

#include "common/base/memory.h"

#include <math.h>
#include <stdlib.h>

enum { RANKED_SAMPLES = 1 << 16, CHECKED_SAMPLES = 1 << 10 };
enum { OUTLIER_PERCENT = 1, OUTGROWN_PERCENT = 25 };

// How far the scale may reach past the bulk of the values, as a share of the bulk's range. Flow
// gets more, as the wheel darkens abruptly at its rim.
static const float FLOW_REACH = 0.5F, DISPARITY_REACH = 0.1F;

static float value_at(const Image *field, size_t index) {
    const float *values = (const float *)field->data + index * field->channels;
    return field->channels == 1 ? values[0] : sqrtf(values[0] * values[0] + values[1] * values[1]);
}

static int compare_floats(const void *a, const void *b) {
    const float first = *(const float *)a, second = *(const float *)b;
    return (first > second) - (first < second);
}

// The extremes of all known values, and a sorted even sample of them.
static size_t survey(const Image *field, Scale *extremes, float samples[RANKED_SAMPLES]) {
    const size_t count = field->width * field->height;
    size_t known = 0, taken = 0;
    *extremes = (Scale){INFINITY, -INFINITY};
    for (size_t i = 0; i < count; i++)
        known += isfinite(value_at(field, i)) != 0;
    const size_t stride = (known / RANKED_SAMPLES + 1) | 1; // odd, so it seldom keeps to a column
    for (size_t i = 0, seen = 0; i < count; i++) {
        const float value = value_at(field, i);
        if (!isfinite(value))
            continue;
        extremes->least = value < extremes->least ? value : extremes->least;
        extremes->most = value > extremes->most ? value : extremes->most;
        if (seen++ == taken * stride)
            samples[taken++] = value;
    }
    qsort(samples, taken, sizeof *samples, compare_floats);
    return taken;
}

bool scale_find(const Image *field, Scale *scale, bool *telling, Error *error) {
    float *samples = memory_allocate(RANKED_SAMPLES, sizeof *samples, error);
    if (!samples)
        return false;
    const bool is_flow = field->channels == 2;
    Scale extremes;
    const size_t count = survey(field, &extremes, samples),
                 outliers = count * OUTLIER_PERCENT / 100;
    *telling = count > 0 && (extremes.least != 0 || extremes.most != 0);
    *scale = (Scale){0, 1};
    if (*telling) {
        const float low = is_flow ? 0 : samples[outliers], high = samples[count - 1 - outliers];
        const float reach = (high - low) * (is_flow ? FLOW_REACH : DISPARITY_REACH);
        scale->least = is_flow ? 0 : fmaxf(extremes.least, low - reach);
        scale->most = fmaxf(fminf(extremes.most, high + reach), scale->least + 1);
    }
    free(samples);
    return true;
}

bool scale_is_outgrown(Scale scale, const Image *field) {
    const size_t count = field->width * field->height, stride = (count / CHECKED_SAMPLES) | 1;
    const float margin = (scale.most - scale.least) * DISPARITY_REACH;
    size_t known = 0, beyond = 0;
    for (size_t i = 0; i < count; i += stride) {
        const float value = value_at(field, i);
        known += isfinite(value) != 0;
        beyond += isfinite(value) && (value < scale.least - margin || value > scale.most + margin);
    }
    return beyond * 100 > known * OUTGROWN_PERCENT;
}
