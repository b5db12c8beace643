// Each stage of Farnebäck's method against its plain reference.
#include "kernels/farneback/farneback_filters.h"
#include "kernels/farneback/farneback_stages.h"
#include "tests/stage/farneback_reference.h"
#include "tests/support/stage_test.h"

enum { LARGE_PIXELS = 100000 }; // from here on only the presets' cases are run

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
        if (i == 0 || min_int(width, height) * scales[i] >= FARNEBACK_MIN_LEVEL_SIDE)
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

static RefineJob random_job(int width, int height, Window window) {
    const size_t count = pixel_index(0, height, width);
    FlowVector *flow = test_host_array(count, sizeof *flow);
    for (size_t i = 0; i < count; i++)
        if (random_int(0, 3) > 0) // the rest land exactly on a pixel, the last ones too
            flow[i] = (FlowVector){random_float(-9, 9), random_float(-9, 9)};
    return (RefineJob){.width = width,
                       .height = height,
                       .from = random_expansion(width, height),
                       .to = random_expansion(width, height),
                       .flow = flow,
                       .refined = test_host_array(count, sizeof *flow),
                       .iterations = 1,
                       .window = window};
}

// Runs a job that is in host memory, and returns the refined flow.
static void *run_job(Device *device, void (*stage)(Device *, const RefineJob *), RefineJob job) {
    const size_t count = pixel_index(0, job.height, job.width);
    const size_t scratch = window_scratch_count(device, job.width, job.height, job.window.radius);
    job.from = upload_expansion(device, job.from, job.width, job.height);
    job.to = upload_expansion(device, job.to, job.width, job.height);
    job.flow = test_upload(device, job.flow, count, sizeof *job.flow);
    job.refined = test_device_array(device, count, sizeof *job.flow);
    job.scratch = test_device_array(device, 1 + scratch, sizeof(float));
    stage(device, &job);
    return test_download(device, job.refined, count, sizeof *job.flow);
}

static void test_update(Device *device, int width, int height, int window, bool gaussian,
                        bool classic) {
    check_context("%dx%d, window %d, gaussian %d, classic %d", width, height, window, gaussian,
                  classic);
    const double damping = classic ? 1e-3 : 0;
    RefineJob job = random_job(width, height, farneback_window(window, gaussian, damping));
    job.inertia = classic ? 0 : 5;
    job.skip_outside = !classic;
    reference_update(&job, gaussian, damping);
    test_compare_floats("flow", run_job(device, farneback_update, job), (const float *)job.refined,
                        2 * pixel_index(0, height, width), 1e-4f);
}

static void test_propagate(Device *device, int width, int height, int window, bool gaussian,
                           int reach) {
    check_context("%dx%d, window %d, gaussian %d, reach %d", width, height, window, gaussian,
                  reach);
    RefineJob job = random_job(width, height, farneback_window(window, gaussian, 0));
    job.reach = reach;
    job.refined = run_job(device, farneback_propagate, job);
    const size_t poor = reference_count_poor_choices(&job, gaussian);
    CHECK(poor == 0, "%zu pixels did not take the best vector", poor);
}

void test_size(Device *device, int width, int height) {
    test_shrink(device, width, height, false);
    test_expand(device, width, height, 5, 1.1);
    test_expand(device, width, height, 3, 1);
    test_update(device, width, height, 13, false, true);
    test_update(device, width, height, 7, false, false);
    test_propagate(device, width, height, 7, false, 8);
    if (width * height >= LARGE_PIXELS)
        return;

    test_shrink(device, width, height, true);
    test_expand(device, width, height, 1, FARNEBACK_MIN_POLY_SIGMA);
    test_expand(device, width, height, FARNEBACK_MAX_POLY_N, 4);
    // Both sides of each radius at which a back end changes its way.
    static const int boxes[] = {1, 5, 9, 17, 19, 25, 27}, gaussians[] = {1, 15, 23, 31};
    for (size_t i = 0; i < COUNT_OF(boxes); i++)
        test_update(device, width, height, boxes[i], false, i % 2 == 0);
    for (size_t i = 0; i < COUNT_OF(gaussians); i++)
        test_update(device, width, height, gaussians[i], true, i % 2 == 1);
    test_update(device, width, min_int(height, 9), FARNEBACK_MAX_WINDOW, false, true);
    test_propagate(device, width, height, 9, true, 1);
    test_propagate(device, width, height, 19, false, FARNEBACK_MAX_REACH);
    test_propagate(device, width, height, 27, false, 3);
}
