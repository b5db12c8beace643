// Bilinear sampling of a flow field, for the flow_resize stage and for others that read between
// pixels.
#pragma once

#include "kernels/shared/flow_vector.h"

// A field, and how it is seen at another size.
typedef struct {
    const FlowVector *source; // packed
    int source_width, source_height;
    float step_x, step_y; // source pixels per target pixel
    float gain_u, gain_v; // what the vectors are multiplied by
    float shift;          // added to a target pixel's x and y; 0 aligns the centres
} FlowResize;

// The two source samples around a target sample, along one axis.
typedef struct {
    int first, second;
    float share; // of the second
} ResizeTap;

// Vectors grow as the sides do; a caller may then set other gains.
PORTABLE FlowResize flow_resize_between(const FlowVector *source, int source_width,
                                        int source_height, int width, int height) {
    const FlowResize resize = {source,
                               source_width,
                               source_height,
                               (float)source_width / (float)width,
                               (float)source_height / (float)height,
                               (float)width / (float)source_width,
                               (float)height / (float)source_height,
                               0};
    return resize;
}

// From one level of a Pyramid to the next finer, where source pixel x lies on target pixel 2x.
PORTABLE FlowResize flow_resize_doubled(const FlowVector *source, int source_width,
                                        int source_height) {
    const FlowResize resize = {source, source_width, source_height, 0.5f, 0.5f, 2, 2, 0.5f};
    return resize;
}

PORTABLE ResizeTap resize_tap(float index, float step, int source_count) {
    const float centre = (index + 0.5f) * step - 0.5f;
    const float position = centre > 0 ? centre : 0;
    const int first = min_int((int)position, source_count - 1);
    const ResizeTap tap = {first, min_int(first + 1, source_count - 1), position - (float)first};
    return tap;
}

PORTABLE FlowVector flow_resize_sample(const FlowResize *resize, ResizeTap column, ResizeTap row) {
    const FlowVector *upper = resize->source + pixel_index(0, row.first, resize->source_width);
    const FlowVector *lower = resize->source + pixel_index(0, row.second, resize->source_width);
    const FlowVector blend =
        flow_blend(flow_blend(upper[column.first], upper[column.second], column.share),
                   flow_blend(lower[column.first], lower[column.second], column.share), row.share);
    const FlowVector scaled = {blend.u * resize->gain_u, blend.v * resize->gain_v};
    return scaled;
}

// The vector at pixel (x, y) of the target.
PORTABLE FlowVector flow_resize_at(const FlowResize *resize, int x, int y) {
    return flow_resize_sample(
        resize, resize_tap((float)x + resize->shift, resize->step_x, resize->source_width),
        resize_tap((float)y + resize->shift, resize->step_y, resize->source_height));
}
