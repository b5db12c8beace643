// One cell of each step of frame_fill. An odd side repeats its last row or column.
#pragma once

#include "kernels/shared/frame_fill.h"

PORTABLE FillCell fill_mean(FillCell a, FillCell b, FillCell c, FillCell d) {
    const FillCell mean = {((a.value + b.value) + (c.value + d.value)) / 4,
                           ((a.known + b.known) + (c.known + d.known)) / 4};
    return mean;
}

PORTABLE FillCell fill_pixel(const FrameFillJob *job, int x, int y) {
    const bool known = job->mask[pixel_index(x, y, job->source.width)] != 0;
    const float sample = frame_sample(&job->source, x, y);
    const FillCell cell = {known ? sample : 0, known ? 1.0f : 0};
    return cell;
}

// A cell of the first level, from the frame's columns `left` and `right`.
PORTABLE FillCell fill_seed(const FrameFillJob *job, int left, int right, int y) {
    const int top = 2 * y, bottom = min_int(top + 1, job->source.height - 1);
    return fill_mean(fill_pixel(job, left, top), fill_pixel(job, right, top),
                     fill_pixel(job, left, bottom), fill_pixel(job, right, bottom));
}

// Cell (x, y) of the level after `fine`.
PORTABLE FillCell fill_pull(const FillLevel *fine, int x, int y) {
    const int left = 2 * x, right = min_int(left + 1, fine->width - 1);
    const FillCell *top = fine->cells + pixel_index(0, 2 * y, fine->width);
    const FillCell *bottom = 2 * y + 1 < fine->height ? top + fine->width : top;
    return fill_mean(top[left], top[right], bottom[left], bottom[right]);
}

// The coarse cell that is second nearest to a fine one, along one axis.
PORTABLE int fill_neighbour(int fine_index, int coarse_side) {
    return clamp_int(fine_index / 2 + (fine_index % 2 ? 1 : -1), 0, coarse_side - 1);
}

// A pushed level, bilinearly, at (x, y) of the finer one.
PORTABLE float fill_enlarged(const FillLevel *coarse, int x, int y) {
    const int near_x = x / 2, far_x = fill_neighbour(x, coarse->width);
    const FillCell *near = coarse->cells + pixel_index(0, y / 2, coarse->width);
    const FillCell *far =
        coarse->cells + pixel_index(0, fill_neighbour(y, coarse->height), coarse->width);
    return (9 * near[near_x].value + 3 * (near[far_x].value + far[near_x].value) +
            far[far_x].value) /
           16;
}

// `coarse` is the level after `fine`, already pushed; it has no cells where there is none.
// A cell that knows any pixel ignores it, which keeps the step at the mask's edge small.
PORTABLE void fill_push(const FillLevel *fine, const FillLevel *coarse, int x, int y) {
    FillCell *cell = &fine->cells[pixel_index(x, y, fine->width)];
    if (cell->known > 0)
        cell->value /= cell->known;
    else if (coarse->cells)
        cell->value = fill_enlarged(coarse, x, y);
}

PORTABLE FillLevel fill_level_after(const FillPyramid *pyramid, int level) {
    const FillLevel none = {NULL, 0, 0};
    return level + 1 < pyramid->level_count ? pyramid->levels[level + 1] : none;
}
