// A counting sort by level, and by band of rows within it.
#include "kernels/features/features_stages.h"

enum { BANDS = 64 };

static int band_of(const Features *features, uint32_t index) {
    const Keypoint *point = &features->points[index];
    return point->level * BANDS +
           point->row * BANDS / features->pyramid.levels[point->level].height;
}

void CPU_STAGE(features_order)(Device *device, const FeaturesJob *job) {
    (void)device;
    const uint32_t count = *job->features.count;
    uint32_t starts[FEATURES_MAX_LEVELS * BANDS + 1] = {0};
    for (uint32_t i = 0; i < count; i++)
        starts[band_of(&job->features, i) + 1]++;
    for (size_t band = 1; band < COUNT_OF(starts); band++)
        starts[band] += starts[band - 1];
    for (uint32_t i = 0; i < count; i++)
        job->order[starts[band_of(&job->features, i)]++] = i;
}
