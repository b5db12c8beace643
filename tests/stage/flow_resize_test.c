// Resizing a flow field, against a sum of tent weights in double precision, and the ladder built on
// it.
#include "kernels/shared/flow_ladder.h"
#include "tests/support/stage_test.h"

static double source_position(int index, int count, int source_count) {
    return fmin(fmax((index + 0.5) * source_count / count - 0.5, 0), source_count - 1);
}

static FlowVector reference_at(const FlowVector *source, int source_width, int source_height,
                               int width, int height, int x, int y) {
    const double at_x = source_position(x, width, source_width);
    const double at_y = source_position(y, height, source_height);
    double u = 0, v = 0;
    for (int j = (int)floor(at_y); j <= (int)ceil(at_y); j++) {
        for (int i = (int)floor(at_x); i <= (int)ceil(at_x); i++) {
            const double weight = (1 - fabs(i - at_x)) * (1 - fabs(j - at_y));
            u += weight * source[pixel_index(i, j, source_width)].u;
            v += weight * source[pixel_index(i, j, source_width)].v;
        }
    }
    return (FlowVector){(float)(u * width / source_width), (float)(v * height / source_height)};
}

static void test_from(Device *device, int source_width, int source_height, int width, int height) {
    check_context("%dx%d to %dx%d", source_width, source_height, width, height);
    const size_t source_count = pixel_index(0, source_height, source_width);
    const size_t count = pixel_index(0, height, width);
    FlowVector *source = test_host_array(source_count, sizeof *source);
    for (size_t i = 0; i < source_count; i++)
        source[i] = (FlowVector){random_float(-1, 1), random_float(-1, 1)};

    const FlowResizeJob job = {
        flow_resize_between(test_upload(device, source, source_count, sizeof *source), source_width,
                            source_height, width, height),
        test_device_array(device, count, sizeof *source), width, height, NULL};
    flow_resize(device, &job);
    const FlowVector *got = test_download(device, job.target, count, sizeof *got);

    const FlowResize on_host =
        flow_resize_between(source, source_width, source_height, width, height);
    FlowVector *expected = test_host_array(count, sizeof *expected);
    FlowVector *fused = test_host_array(count, sizeof *fused);
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            expected[pixel_index(x, y, width)] =
                reference_at(source, source_width, source_height, width, height, x, y);
            fused[pixel_index(x, y, width)] = flow_resize_at(&on_host, x, y);
        }
    }
    test_compare_floats("flow", (const float *)got, (const float *)expected, 2 * count, 1e-3f);
    test_compare_bytes("flow", got, fused, count, sizeof *got);
}

// A field that holds each pixel's own position must do so on the finer level too.
static void test_doubled(Device *device, int width, int height) {
    check_context("doubling to %dx%d", width, height);
    const int source_width = divide_up(width, 2), source_height = divide_up(height, 2);
    const size_t source_count = pixel_index(0, source_height, source_width);
    const size_t count = pixel_index(0, height, width);
    FlowVector *source = test_host_array(source_count, sizeof *source);
    FlowVector *expected = test_host_array(count, sizeof *expected);
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            source[pixel_index(x / 2, y / 2, source_width)] =
                (FlowVector){floorf((float)x / 2), floorf((float)y / 2)};
            expected[pixel_index(x, y, width)] = (FlowVector){
                (float)min_int(x, 2 * source_width - 2), (float)min_int(y, 2 * source_height - 2)};
        }
    }
    const FlowResizeJob job = {
        flow_resize_doubled(test_upload(device, source, source_count, sizeof *source), source_width,
                            source_height),
        test_device_array(device, count, sizeof *source), width, height, NULL};
    flow_resize(device, &job);
    test_compare_floats("flow", test_download(device, job.target, count, sizeof *source),
                        (const float *)expected, 2 * count, 0);
}

// With no level changing it, a starting field comes down the ladder as it was.
static void test_ladder(Device *device, int width, int height, int rungs) {
    check_context("a ladder of %d rungs from %dx%d", rungs, width, height);
    const size_t count = pixel_index(0, height, width);
    FlowLadder ladder = {.count = rungs};
    FlowVector *flows[FLOW_LADDER_MAX_RUNGS + 1] = {0};
    for (int k = 0; k < rungs; k++) {
        const int columns = divide_up(width, 1 << k), rows = divide_up(height, 1 << k);
        ladder.rungs[k] = (FlowRung){
            columns, rows, flow_resize_doubled(NULL, divide_up(columns, 2), divide_up(rows, 2)),
            test_device_array(device, count, sizeof(FlowVector))};
        flows[k] = test_device_array(device, count, sizeof(FlowVector));
    }
    float *initial = test_host_array(count, sizeof(FlowVector));
    for (int given = 0; given < 2; given++) {
        for (size_t i = 0; given && i < 2 * count; i++)
            initial[i] = random_float(10, 30);
        flow_ladder_begin(device, &ladder,
                          given ? test_upload(device, initial, count, sizeof(FlowVector)) : NULL);
        for (int k = rungs - 1; k >= 0; k--)
            flow_ladder_enter(device, &ladder, k, flows[k + 1], flows[k]);
        test_compare_floats("flow", test_download(device, flows[0], count, sizeof(FlowVector)),
                            initial, 2 * count, 1e-4f);
    }
    const FlowVector *outline = test_download(device, flows[rungs - 1], 1, sizeof *outline);
    const float full_size = outline->u * (float)(1 << (rungs - 1));
    CHECK(full_size >= 10 && full_size <= 30, "the outline stands for a motion of %g", full_size);
}

void test_size(Device *device, int width, int height) {
    test_ladder(device, min_int(width, 150), height, 1);
    test_ladder(device, min_int(width, 150), height, 4);
    test_doubled(device, width, height);
    test_from(device, divide_up(width, 2), divide_up(height, 2), width, height);
    test_from(device, divide_up(4 * width, 5), divide_up(height, 3), width, height);
    test_from(device, width, height, width, height);
    test_from(device, width + 3, height + 1, width, height);
}
