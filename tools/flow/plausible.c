#include "tools/flow/plausible.h"

#include <math.h>

enum { GRID_SIDE = 48, BLANK_CONTRAST_RATIO = 16, LEAST_PERCENT_INSIDE = 75 };

static size_t grid_step(size_t side) {
    return side / GRID_SIDE + 1;
}

// The mean distance of the grey levels from `centre`: of all, or of those on a grid.
static double mean_distance(const Image *picture, GreyRange range, const uint8_t *mask, bool all,
                            double centre) {
    const size_t across = all ? 1 : grid_step(picture->width),
                 down = all ? 1 : grid_step(picture->height);
    double sum = 0, count = 0;
    for (size_t y = 0; y < picture->height; y += down) {
        for (size_t i = y * picture->width; i < (y + 1) * picture->width; i += across) {
            if (mask && !mask[i])
                continue;
            sum += fabs(grey_range_level(range, image_sample(picture, i)) - centre);
            count++;
        }
    }
    return count > 0 ? sum / count : 0;
}

static const InputFrame *blank_among(const Item *item, const GreyRange *ranges, const uint8_t *mask,
                                     bool all) {
    double contrasts[2];
    for (size_t i = 0; i < 2; i++) {
        const Image *picture = &item->inputs[i]->image;
        const double mean = mean_distance(picture, ranges[i], mask, all, 0);
        contrasts[i] = mean_distance(picture, ranges[i], mask, all, mean);
    }
    const size_t fainter = contrasts[1] < contrasts[0];
    const double rounding = 3e-5;
    return BLANK_CONTRAST_RATIO * contrasts[fainter] + rounding < contrasts[1 - fainter]
               ? item->inputs[fainter]
               : NULL;
}

// The grid is quick, but may hit a few specks in one frame and miss them in the other.
const InputFrame *find_blank_frame(const Item *item, const GreyRange *ranges, const uint8_t *mask) {
    return blank_among(item, ranges, mask, false) ? blank_among(item, ranges, mask, true) : NULL;
}

bool field_stays_inside(const Image *field) {
    size_t inside = 0, count = 0;
    for (size_t y = 0; y < field->height; y += grid_step(field->height)) {
        const float *row = image_row(field, y);
        for (size_t x = 0; x < field->width; x += grid_step(field->width), count++) {
            const float to_x = (float)x + row[2 * x], to_y = (float)y + row[2 * x + 1];
            inside +=
                to_x > -1 && to_x < (float)field->width && to_y > -1 && to_y < (float)field->height;
        }
    }
    return 100 * inside >= LEAST_PERCENT_INSIDE * count;
}
