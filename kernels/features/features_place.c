#include "kernels/features/features_place.h"

#include "kernels/features/features_math.h"

// The level whose patch is nearest to `size`, by their ratio.
static int level_for_size(const FeaturesJob *job, float size) {
    const FeaturePyramid *pyramid = &job->features.pyramid;
    const float scale = size / (float)job->params.patch;
    int level = 0;
    while (level + 1 < pyramid->count &&
           level_scale(pyramid, level) * level_scale(pyramid, level + 1) < scale * scale)
        level++;
    return level;
}

static void place_on_axis(float position, int frame_side, int level_side, uint16_t *pixel,
                          int16_t *shift) {
    const double exact = ((double)position + 0.5) * level_side / frame_side - 0.5;
    const double within = fmin(fmax(exact, 0), level_side - 1);
    *pixel = (uint16_t)lround(within);
    *shift = (int16_t)lround((within - *pixel) * SHIFTS_PER_PIXEL);
}

Keypoint features_place_point(const FeaturesJob *job, Keypoint point, bool has_angles) {
    const FeatureLevel *levels = job->features.pyramid.levels;
    point.angle =
        has_angles ? fmodf(fmodf(point.angle, 360) + (point.angle < 0 ? 360.0f : 0), 360) : 0;
    point.level = level_for_size(job, point.size);
    place_on_axis(point.x, levels[0].width, levels[point.level].width, &point.column,
                  &point.shift_x);
    place_on_axis(point.y, levels[0].height, levels[point.level].height, &point.row,
                  &point.shift_y);
    return point;
}
