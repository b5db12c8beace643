// Each stage of Farnebäck's method against its plain reference.
#include "kernels/farneback/farneback_filters.h"
#include "kernels/farneback/farneback_stages.h"
#include "tests/stage/farneback_reference.h"
#include "tests/support/stage_test.h"

enum { LARGE_PIXELS = 100000 }; // from here on only the first case of each stage is run

static ShrinkLevel make_level(Device *device, const Frame *frame, double scale) {
    ShrinkLevel level = {.width = (int)lrint(frame->width * scale),
                         .height = (int)lrint(frame->height * scale),
                         .blur_radius = farneback_blur_radius(scale)};
    level.step_x = (float)frame->width / (float)level.width;
    level.step_y = (float)frame->height / (float)level.height;
    const size_t blur_count = farneback_blur_count(level.blur_radius);
    float *blur = test_host_array(blur_count, sizeof *blur);
    farneback_blur_weights(scale, blur);
    level.blur = test_upload(device, blur, blur_count, sizeof *blur);
    level.squat =
        test_device_array(device, pixel_index(0, level.height, frame->width), sizeof(float));
    level.image =
        test_device_array(device, pixel_index(0, level.height, level.width), sizeof(float));
    return level;
}

static void test_shrink(Device *device, int width, int height, bool deep) {
    static const double scales[] = {1, 0.5, 0.31, 0.0625, 0.015625};
    const Frame frame = test_texture(width, height, deep, 0, 0);
    ShrinkJob job = {.frame = test_upload_frame(device, &frame)};
    for (size_t i = 0; i < COUNT_OF(scales); i++)
        if (i == 0 || min_int(width, height) * scales[i] >= FARNEBACK_LEAST_MIN_SIDE)
            job.levels[job.level_count++] = make_level(device, &frame, scales[i]);
    const size_t scratch = shrink_scratch_count(width, job.levels[job.level_count - 1].blur_radius);
    job.scratch =
        test_device_array(device, 1 + device_worker_count(device) * scratch, sizeof(float));
    farneback_shrink(device, &job);

    for (int i = 0; i < job.level_count; i++) {
        const ShrinkLevel *level = &job.levels[i];
        check_context("%dx%d, deep %d, scale %g", width, height, deep, scales[i]);
        const size_t count = pixel_index(0, level->height, level->width);
        float *expected = test_host_array(count, sizeof *expected);
        for (int y = 0; y < level->height; y++)
            for (int x = 0; x < level->width; x++)
                expected[pixel_index(x, y, level->width)] =
                    reference_shrink(&frame, scales[i], level->width, level->height, x, y);
        test_compare_floats("level", test_download(device, level->image, count, sizeof(float)),
                            expected, count, 5e-3f);
    }
}

static Expansion host_expansion(int width, int height) {
    const size_t capacity = expansion_capacity(width, height);
    return (Expansion){test_host_array(capacity, sizeof(AxisTerms)),
                       test_host_array(capacity, sizeof(float))};
}

static Expansion upload_expansion(Device *device, Expansion host, int width, int height) {
    const size_t capacity = expansion_capacity(width, height);
    return (Expansion){test_upload(device, host.axes, capacity, sizeof(AxisTerms)),
                       test_upload(device, host.xy, capacity, sizeof(float))};
}

static void test_expand(Device *device, int width, int height, int radius, double sigma) {
    enum { LEVELS = 2 };
    ExpandJob job = {.filters = farneback_fit_filters(radius, sigma), .level_count = LEVELS};
    Frame images[LEVELS];
    for (int i = 0; i < LEVELS; i++) {
        const int columns = divide_up(width, 1 + 2 * i), rows = divide_up(height, 1 + 2 * i);
        images[i] = test_texture(columns, rows, true, (float)i, 0);
        job.levels[i] =
            (ExpandLevel){columns, rows, test_upload_frame(device, &images[i]).samples,
                          upload_expansion(device, host_expansion(columns, rows), columns, rows)};
    }
    farneback_expand(device, &job);

    for (int i = 0; i < LEVELS; i++) {
        const ExpandLevel *level = &job.levels[i];
        check_context("%dx%d, poly-n %d", level->width, level->height, radius);
        const size_t count = pixel_index(0, level->height, level->width);
        const Expansion expected = host_expansion(level->width, level->height);
        reference_expand(images[i].samples, level->width, level->height, radius, sigma, expected);
        test_compare_floats("axes",
                            test_download(device, level->expansion.axes, count, sizeof(AxisTerms)),
                            (const float *)expected.axes, 4 * count, 1e-4f);
        test_compare_floats("xy", test_download(device, level->expansion.xy, count, sizeof(float)),
                            expected.xy, count, 1e-4f);
    }
}

// With xx and yy well above xy, even one pixel's equations are well conditioned.
static Expansion random_expansion(int width, int height) {
    const Expansion expansion = host_expansion(width, height);
    for (size_t i = 0; i < pixel_index(0, height, width); i++) {
        expansion.axes[i] = (AxisTerms){random_float(-30, 30), random_float(-30, 30),
                                        random_float(3, 12), random_float(-12, -3)};
        expansion.xy[i] = random_float(-4, 4);
    }
    return expansion;
}

static void test_update(Device *device, int width, int height, int window, bool gaussian) {
    check_context("%dx%d, window %d, gaussian %d", width, height, window, gaussian);
    const size_t count = pixel_index(0, height, width);
    const Expansion from = random_expansion(width, height), to = random_expansion(width, height);
    FlowVector *flow = test_host_array(count, sizeof *flow);
    for (size_t i = 0; i < count; i++)
        if (random_int(0, 3) > 0) // the rest land exactly on a pixel, the last ones too
            flow[i] = (FlowVector){random_float(-9, 9), random_float(-9, 9)};

    const size_t scratch = update_scratch_count(device, width, height, window / 2);
    const UpdateJob job = {.width = width,
                           .height = height,
                           .from = upload_expansion(device, from, width, height),
                           .to = upload_expansion(device, to, width, height),
                           .flow = test_upload(device, flow, count, sizeof *flow),
                           .updated = test_device_array(device, count, sizeof *flow),
                           .scratch = test_device_array(device, 1 + scratch, sizeof(float)),
                           .window = farneback_window(window, gaussian)};
    farneback_update(device, &job);

    FlowVector *expected = test_host_array(count, sizeof *expected);
    reference_update(from, to, flow, width, height, window, gaussian, expected);
    test_compare_floats("flow", test_download(device, job.updated, count, sizeof *flow),
                        (const float *)expected, 2 * count, 1e-4f);
}

void test_size(Device *device, int width, int height) {
    test_shrink(device, width, height, false);
    test_expand(device, width, height, 5, 1.1);
    test_update(device, width, height, 13, false);
    if (width * height >= LARGE_PIXELS)
        return;

    test_shrink(device, width, height, true);
    test_expand(device, width, height, 1, FARNEBACK_LEAST_POLY_SIGMA);
    test_expand(device, width, height, FARNEBACK_MAX_POLY_N, 4);
    // Both sides of each radius at which a back end changes its way.
    static const int boxes[] = {1, 5, 7, 17, 19, 25, 27}, gaussians[] = {1, 15, 23, 31};
    for (size_t i = 0; i < COUNT_OF(boxes); i++)
        test_update(device, width, height, boxes[i], false);
    for (size_t i = 0; i < COUNT_OF(gaussians); i++)
        test_update(device, width, height, gaussians[i], true);
    test_update(device, width, min_int(height, 9), FARNEBACK_MAX_WINDOW, false);
}
