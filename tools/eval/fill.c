#include "tools/eval/fill.h"

#include <math.h>
#include <string.h>

// Returns whether the row has a known value. As unknown is +inf, a gap at either end of the row
// takes its one neighbour as the smaller.
static bool fill_row(float *values, size_t width, size_t stride) {
    float left = INFINITY;
    for (size_t x = 0, gap = 0; x <= width; x++) {
        const float right = x < width ? values[x * stride] : INFINITY;
        if (x < width && right == INFINITY)
            continue;
        for (; gap < x; gap++)
            values[gap * stride] = left < right ? left : right;
        gap = x + 1;
        left = right;
    }
    return values[0] < INFINITY;
}

void fill_holes(const Image *field) {
    const size_t channels = field->channels, length = field->width * channels;
    size_t first = field->height, last = 0; // rows with a known value
    for (size_t y = 0; y < field->height; y++) {
        for (size_t channel = 0; channel < channels; channel++) {
            if (fill_row((float *)image_row(field, y) + channel, field->width, channels)) {
                first = first < y ? first : y;
                last = y;
            }
        }
    }
    const float unfilled = channels == 1 ? -1 : 0;
    for (size_t y = 0; y < field->height; y++) {
        float *row = image_row(field, y);
        if (first <= last && (y < first || y > last))
            memcpy(row, image_row(field, y < first ? first : last), length * sizeof *row);
        else if (row[0] == INFINITY)
            for (size_t i = 0; i < length; i++)
                row[i] = unfilled;
    }
}
