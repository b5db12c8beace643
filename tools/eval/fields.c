#include "tools/eval/fields.h"

#include <math.h>

// KITTI 2015's outlier is off by more than 3 px, and by more than a twentieth of the truth.
enum { OUTLIER_PIXELS = 3, OUTLIER_PARTS = 20 };

// Between (u, v, 1) and the truth's. acos() of the dot product would lose the small angles.
static double degrees_between(const float *flow, const float *truth) {
    const double u = flow[0], v = flow[1], true_u = truth[0], true_v = truth[1];
    const double x = v - true_v, y = true_u - u, z = u * true_v - v * true_u;
    return atan2(sqrt(x * x + y * y + z * z), u * true_u + v * true_v + 1) * (180 / M_PI);
}

static bool is_outlier(const Comparison *comparison, size_t pixel, double squared_error) {
    const size_t channels = comparison->estimate.channels;
    double squared_truth = 0;
    for (size_t i = pixel * channels; i < (pixel + 1) * channels; i++)
        squared_truth += comparison_truth(comparison, i) * comparison_truth(comparison, i);
    return squared_error > OUTLIER_PIXELS * OUTLIER_PIXELS &&
           squared_error * (OUTLIER_PARTS * OUTLIER_PARTS) > squared_truth;
}

Tally fields_score(const Comparison *comparison, const Rules *rules) {
    const Image *estimate = &comparison->estimate;
    const uint8_t *states = comparison->states.data;
    Tally tally = {0};
    for (size_t i = 0; i < estimate->width * estimate->height; i++) {
        const bool known = states[i] == PIXEL_KNOWN;
        tally.samples += states[i] != PIXEL_LEFT_OUT;
        tally.known += known;
        if (states[i] == PIXEL_LEFT_OUT || (!known && rules->holes == HOLES_APART))
            continue;
        const double squared_error = comparison_squared_error(comparison, i);
        const double error = sqrt(squared_error);
        tally_measure(&tally, error);
        if (estimate->channels == 2)
            tally.degree_sum +=
                degrees_between((const float *)estimate->data + 2 * i, comparison->truth + 2 * i);
        if (known || rules->holes == HOLES_FILL) {
            tally_judge(&tally, &rules->thresholds, error);
            tally.outliers += is_outlier(comparison, i, squared_error);
        }
    }
    return tally;
}
