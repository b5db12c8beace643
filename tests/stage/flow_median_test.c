// The separable median against sorting.
#include "kernels/shared/flow_median.h"
#include "tests/support/stage_test.h"

#include <stdlib.h>

enum { SIDE = 2 * FLOW_MEDIAN_RADIUS + 1 };

static int compare(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static float middle(float *values) {
    qsort(values, SIDE, sizeof *values, compare);
    return values[SIDE / 2];
}

static float reference_at(const float *component, int width, int height, int x, int y) {
    float columns[SIDE], column[SIDE];
    for (int i = 0; i < SIDE; i++) {
        for (int j = 0; j < SIDE; j++)
            column[j] =
                component[2 * pixel_index(clamp_int(x + i - SIDE / 2, 0, width - 1),
                                          clamp_int(y + j - SIDE / 2, 0, height - 1), width)];
        columns[i] = middle(column);
    }
    return middle(columns);
}

void test_size(Device *device, int width, int height) {
    height = min_int(height, 70);
    check_context("%dx%d", width, height);
    const size_t count = pixel_index(0, height, width);
    float *source = test_host_array(count, sizeof(FlowVector));
    float *expected = test_host_array(count, sizeof(FlowVector));
    for (size_t i = 0; i < 2 * count; i++)
        source[i] = (float)random_int(-20, 20);
    for (size_t i = 0; i < 2 * count; i++)
        expected[i] =
            reference_at(source + i % 2, width, height, (int)(i / 2 % width), (int)(i / 2 / width));
    const FlowMedianJob job = {test_upload(device, source, count, sizeof(FlowVector)),
                               test_device_array(device, count, sizeof(FlowVector)), width, height};
    flow_median(device, &job);
    test_compare_floats("flow", test_download(device, job.target, count, sizeof(FlowVector)),
                        expected, 2 * count, 0);
}
