// Horn-Schunck's stages against the plain reference, and every way a GPU may tile the solver.
#include "kernels/hsflow/hsflow.h"
#include "kernels/hsflow/textbook/hsflow_tiling.h"
#include "tests/stage/hsflow_textbook_reference.h"
#include "tests/support/stage_test.h"

enum { LARGE_PIXELS = 100000 }; // from here on, the shim has time for few iterations

static FlowVector *random_flow(size_t count, float reach) {
    FlowVector *flow = test_host_array(count, sizeof *flow);
    for (size_t i = 0; i < count; i++)
        flow[i] = (FlowVector){random_float(-reach, reach), random_float(-reach, reach)};
    return flow;
}

static HsflowConstraints host_constraints(size_t plane) {
    return (HsflowConstraints){test_host_array(plane, sizeof(float)),
                               test_host_array(plane, sizeof(float)),
                               test_host_array(plane, sizeof(float))};
}

static float *device_floats(Device *device, size_t count) {
    return test_device_array(device, count, sizeof(float));
}

// One float more, since a GPU has no workers and an allocation may not be empty.
static float *device_scratch(Device *device, size_t per_worker) {
    return device_floats(device, device_worker_count(device) * per_worker + 1);
}

static void compare_plane(Device *device, const char *name, const float *got, const float *expected,
                          size_t count) {
    test_compare_floats(name, test_download(device, got, count, sizeof *got), expected, count,
                        2e-5f);
}

static void test_linearise(Device *device, int width, int height, float reach, float alpha) {
    check_context("linearising %dx%d, flow up to %g, alpha %g", width, height, reach, alpha);
    const size_t count = pixel_index(0, height, width);
    const size_t plane = pixel_index(0, height, hsflow_stride(width));
    const HsflowLineariseJob plain = {.earlier = test_texture(width, height, true, 0, 0).samples,
                                      .later = test_texture(width, height, true, 1.5f, -1).samples,
                                      .flow = random_flow(count, reach),
                                      .width = width,
                                      .height = height,
                                      .alpha = alpha,
                                      .constraints = host_constraints(plane)};
    reference_linearise(&plain);

    HsflowLineariseJob job = plain;
    job.earlier = test_upload(device, plain.earlier, count, sizeof(float));
    job.later = test_upload(device, plain.later, count, sizeof(float));
    job.flow = test_upload(device, plain.flow, count, sizeof(FlowVector));
    job.constraints = (HsflowConstraints){
        device_floats(device, plane), device_floats(device, plane), device_floats(device, plane)};
    job.scratch = device_scratch(device, hsflow_linearise_scratch(width));
    hsflow_linearise(device, &job);
    compare_plane(device, "x", job.constraints.x, plain.constraints.x, plane);
    compare_plane(device, "y", job.constraints.y, plain.constraints.y, plane);
    compare_plane(device, "t", job.constraints.t, plain.constraints.t, plane);
}

// Weak constraints, so that a fault at a tile's edge carries far.
static HsflowSolveJob random_system(int width, int height, int iterations) {
    const int stride = hsflow_stride(width);
    const HsflowSolveJob job = {.constraints = host_constraints(pixel_index(0, height, stride)),
                                .width = width,
                                .height = height,
                                .iterations = iterations,
                                .flow = random_flow(pixel_index(0, height, width), 1)};
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            job.constraints.x[pixel_index(x, y, stride)] = random_float(-0.3f, 0.3f);
            job.constraints.y[pixel_index(x, y, stride)] = random_float(-0.3f, 0.3f);
            job.constraints.t[pixel_index(x, y, stride)] = random_float(-2, 2);
        }
    }
    return job;
}

static HsflowSolveJob upload_system(Device *device, const HsflowSolveJob *plain) {
    const size_t plane = pixel_index(0, plain->height, hsflow_stride(plain->width));
    HsflowSolveJob job = *plain;
    job.constraints.x = test_upload(device, plain->constraints.x, plane, sizeof(float));
    job.constraints.y = test_upload(device, plain->constraints.y, plane, sizeof(float));
    job.constraints.t = test_upload(device, plain->constraints.t, plane, sizeof(float));
    job.flow = test_upload(device, plain->flow, pixel_index(0, plain->height, plain->width),
                           sizeof(FlowVector));
    for (size_t i = 0; i < COUNT_OF(job.increments); i++)
        job.increments[i] =
            (HsflowIncrement){device_floats(device, plane), device_floats(device, plane)};
    job.scratch = device_scratch(device, HSFLOW_SOLVE_SCRATCH);
    return job;
}

static void test_solve(Device *device, int width, int height, int iterations) {
    check_context("solving %dx%d, %d iterations", width, height, iterations);
    const HsflowSolveJob plain = random_system(width, height, iterations);
    const HsflowSolveJob job = upload_system(device, &plain);
    reference_solve(&plain);
    hsflow_solve(device, &job);
    compare_plane(device, "flow", (const float *)job.flow, (const float *)plain.flow,
                  2 * pixel_index(0, height, width));
}

#if HAVE_CUDA
static void test_tilings_agree(Device *device, int width, int height) {
    static const HsflowTiling tilings[] = {
        {8, 16, 2, 4}, {16, 8, 4, 1}, {16, 8, 7, 9}, {16, 16, 7, 3}, {32, 8, 7, 4}};
    const size_t count = pixel_index(0, height, width);
    const HsflowSolveJob plain = random_system(width, height, 9);
    const HsflowSolveJob chosen = upload_system(device, &plain);
    hsflow_solve(device, &chosen);
    const FlowVector *expected = test_download(device, chosen.flow, count, sizeof *expected);
    for (size_t i = 0; i < COUNT_OF(tilings); i++) {
        check_context("solving %dx%d with tiling %zu", width, height, i);
        const HsflowSolveJob job = upload_system(device, &plain);
        hsflow_solve_tiled(device, &job, tilings[i]);
        test_compare_bytes("flow", test_download(device, job.flow, count, sizeof *expected),
                           expected, count, sizeof *expected);
    }
}
#endif

// The shim is one small GPU, so this is where the choices for other GPUs and sizes are seen.
static void test_tiling_choice(int width, int height, int iterations, int multiprocessors) {
    check_context("tiling %dx%d, %d iterations, %d multiprocessors", width, height, iterations,
                  multiprocessors);
    const HsflowTiling tiling = hsflow_choose_tiling(width, height, iterations, multiprocessors);
    CHECK(tiling.pass_iterations >= 1, "no tiling was found");
    const HsflowAxis axes[] = {hsflow_tiling_columns(tiling, width),
                               hsflow_tiling_rows(tiling, height)};
    for (size_t i = 0; i < COUNT_OF(axes); i++) {
        int covered = 0;
        for (int tile = 0; tile < hsflow_tile_count(axes[i]); tile++) {
            const HsflowSpan span = hsflow_span(axes[i], tile);
            CHECK(span.keep_begin == covered && span.keep_end > covered, "tile %d is amiss", tile);
            covered = span.keep_end;
        }
        CHECK(covered == axes[i].size, "the tiles end at %d", covered);
    }
    if (width <= 40 && height <= 32)
        CHECK(tiling.pass_iterations >= iterations, "a tiny level takes several passes");
}

static void test_tiling_choices(void) {
    static const int sides[] = {1, 30, 33, 64, 65, 480, 1920, 65535};
    for (size_t x = 0; x < COUNT_OF(sides); x++)
        for (size_t y = 0; y < COUNT_OF(sides); y++)
            for (int iterations = 1; iterations <= HSFLOW_MAX_ITERATIONS; iterations *= 10)
                for (int multiprocessors = 2; multiprocessors < 200; multiprocessors *= 8)
                    test_tiling_choice(sides[x], sides[y], iterations, multiprocessors);
}

static void test_refusals(Device *device) {
    check_context("bad parameters");
    HsflowParams bad[7];
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        bad[i] = HSFLOW_CLASSIC;
    bad[0].alpha = 0;
    bad[1].alpha = NAN;
    bad[2].levels = 0;
    bad[3].min_side = 1;
    bad[4].warps = 0;
    bad[5].iterations = 0;
    bad[6].iterations = INT32_MAX;
    Error error;
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        CHECK(!HSFLOW_METHOD.check(&bad[i], &error), "set %zu was accepted", i);
    CHECK(!HSFLOW_METHOD.create(device, &HSFLOW_CLASSIC, &(FlowLayout){0, 8, 2, false}, &error),
          "an empty frame was accepted");
}

void test_size(Device *device, int width, int height) {
    test_linearise(device, width, height, 3, 0.2f);
    test_solve(device, width, height, 14);
    if (width * height >= LARGE_PIXELS)
        return;

    test_linearise(device, width, height, 0.5f, 0.01f);
    test_linearise(device, width, height, 1e12f, 0.2f);
    test_solve(device, width, height, 1);
    test_solve(device, height, width, 37);
    test_solve(device, width, 1, 5);
    test_solve(device, 1, height, 5);
#if HAVE_CUDA
    if (device_is_gpu(device))
        test_tilings_agree(device, width, height);
#endif
    if (width == 1) {
        // Sides that end exactly where a tile does.
        test_solve(device, 32, 32, 45);
        test_solve(device, 128, 96, 3);
        test_tiling_choices();
        test_refusals(device);
    }
}
