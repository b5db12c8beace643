// Rows for the CPU's loops, which vectorise best with no test for the edge.
#pragma once

#include "kernels/shared/frame.h"

#include <string.h>

// Pixels [first, first + count) of a row whose end pixels repeat.
static inline void copy_span_clamped(float *span, const float *row, int width, int first, int count,
                                     int channels) {
    const size_t pixel = (size_t)channels * sizeof *row;
    const int begin = clamp_int(-first, 0, count), end = clamp_int(width - first, begin, count);
    for (int i = 0; i < begin; i++)
        memcpy(span + i * channels, row, pixel);
    if (begin < end)
        memcpy(span + begin * channels, row + (first + begin) * channels,
               (size_t)(end - begin) * pixel);
    for (int i = end; i < count; i++)
        memcpy(span + i * channels, row + (width - 1) * channels, pixel);
}

// One tap of a filter down the frame's columns.
static inline void add_frame_row(float *restrict sum, const Frame *frame, int y, float weight) {
    const int width = frame->width;
    if (frame->deep) {
        const float *row = (const float *)frame->samples + pixel_index(0, y, width);
        for (int x = 0; x < width; x++)
            sum[x] += weight * row[x];
    } else {
        const uint8_t *row = (const uint8_t *)frame->samples + pixel_index(0, y, width);
        for (int x = 0; x < width; x++)
            sum[x] += weight * (float)row[x];
    }
}
