// One pixel of flow_check.
#pragma once

#include "kernels/flow/flow_check.h"
#include "kernels/shared/flow_resize_math.h"

// The round trip may miss by this many pixels, and by this share of the vector's length.
#define FLOW_CHECK_SLACK 1.0f
#define FLOW_CHECK_SHARE 0.05f

PORTABLE uint8_t flow_check_at(const FlowCheckJob *job, int x, int y) {
    const int width = job->width, height = job->height;
    const FlowVector out = job->forward[pixel_index(x, y, width)];
    const float end_x = (float)x + out.u, end_y = (float)y + out.v;
    if (!(end_x >= -0.5f && end_x + 0.5f < (float)width && end_y >= -0.5f &&
          end_y + 0.5f < (float)height))
        return FLOW_OCCLUDED;
    if (job->mask && !(job->mask[pixel_index(x, y, width)] &&
                       job->mask[pixel_index(nearest_index(end_x), nearest_index(end_y), width)]))
        return FLOW_OCCLUDED;
    const FlowResize field = flow_resize_between(job->backward, width, height, width, height);
    const FlowVector back =
        flow_resize_sample(&field, resize_tap(end_x, 1, width), resize_tap(end_y, 1, height));
    const float miss_u = out.u + back.u, miss_v = out.v + back.v;
    const float allowed =
        FLOW_CHECK_SLACK + FLOW_CHECK_SHARE * sqrtf(out.u * out.u + out.v * out.v);
    return miss_u * miss_u + miss_v * miss_v <= allowed * allowed ? FLOW_VISIBLE : FLOW_OCCLUDED;
}
