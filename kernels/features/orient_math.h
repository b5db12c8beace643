// A point's angle, from the moments of its patch.
#pragma once

#include "kernels/shared/portable.h"

// The direction of (x, y) in degrees, in [0, 360) and good to 1e-4. The libraries' atan2f() differ
// between back ends, so this folds the angle to within 22.5 degrees and sums the Taylor series.
PORTABLE float direction_degrees(int x, int y) {
    const float tan_22_5 = 0.41421356f, degrees_per_radian = 57.29578f;
    if (x == 0 && y == 0)
        return 0;
    const float across = fabsf((float)x), down = fabsf((float)y);
    const float slope = across < down ? across / down : down / across;
    const float t = slope > tan_22_5 ? (slope - 1) / (slope + 1) : slope;
    float series = 0;
    for (int power = 13; power > 0; power -= 2)
        series = 1 / (float)power - t * t * series;
    float angle = degrees_per_radian * t * series + (slope > tan_22_5 ? 45.0f : 0.0f);
    angle = across < down ? 90 - angle : angle;
    angle = x < 0 ? 180 - angle : angle;
    angle = y < 0 ? 360 - angle : angle;
    return angle < 360 ? angle : 0;
}
