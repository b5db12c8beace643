// The stages of Horn-Schunck's robust scheme against the plain reference.
#include "tests/stage/hsflow_robust_reference.h"
#include "tests/support/stage_test.h"

typedef struct {
    Device *device;
    int width, height;
    size_t count;
} Level;

static float *random_floats(size_t count, float least, float most) {
    float *values = test_host_array(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = random_float(least, most);
    return values;
}

// In sixteenths, so that where a vector leads is exact in any precision.
static FlowVector *random_flow(const Level *level, int reach) {
    FlowVector *flow = test_host_array(level->count, sizeof *flow);
    for (size_t i = 0; i < level->count; i++)
        flow[i] = (FlowVector){(float)random_int(-16 * reach, 16 * reach) / 16,
                               (float)random_int(-16 * reach, 16 * reach) / 16};
    return flow;
}

static float *upload_plane(const Level *level, const float *plane) {
    return test_upload(level->device, plane, level->count, sizeof *plane);
}

static FlowVector *upload_flow(const Level *level, const FlowVector *flow) {
    return test_upload(level->device, flow, level->count, sizeof *flow);
}

static FlowVector *unset_flow(const Level *level) {
    return test_device_array(level->device, level->count, sizeof(FlowVector));
}

static SplinePair random_splines(const Level *level) {
    return (SplinePair){random_floats(level->count, -1, 1), random_floats(level->count, -1, 1),
                        level->width, level->height};
}

static SplinePair upload_splines(const Level *level, SplinePair host) {
    return (SplinePair){upload_plane(level, host.earlier), upload_plane(level, host.later),
                        host.width, host.height};
}

static RobustSystem random_system(const Level *level) {
    const size_t count = level->count;
    const RobustSystem system = {{random_floats(count, -0.5f, 0.5f),
                                  random_floats(count, -0.5f, 0.5f), random_floats(count, -1, 1)},
                                 random_floats(count, 0.1f, 1),
                                 random_floats(count, 0.1f, 1)};
    for (int y = 0; y < level->height; y++)
        system.right_links[pixel_index(level->width - 1, y, level->width)] = 0;
    for (int x = 0; x < level->width; x++)
        system.down_links[pixel_index(x, level->height - 1, level->width)] = 0;
    return system;
}

static RobustSystem upload_system(const Level *level, RobustSystem host) {
    return (RobustSystem){{upload_plane(level, host.constraints.x),
                           upload_plane(level, host.constraints.y),
                           upload_plane(level, host.constraints.t)},
                          upload_plane(level, host.right_links),
                          upload_plane(level, host.down_links)};
}

static void compare_plane(const Level *level, const char *name, const float *got,
                          const float *expected) {
    test_compare_floats(name, test_download(level->device, got, level->count, sizeof *got),
                        expected, level->count, 5e-5f);
}

static void test_sharpen(Device *device, int width, int height) {
    check_context("sharpening %dx%d", width, height);
    const Level levels[] = {{device, width, height, pixel_index(0, height, width)},
                            {device, 2048 + width, 2, 2 * (2048 + (size_t)width)}};
    SharpenJob job = {{.level_count = 2}, {.level_count = 2}};
    PyramidLevel plain[2];
    for (int k = 0; k < 2; k++) {
        plain[k] = (PyramidLevel){random_floats(levels[k].count, -1, 1), levels[k].width,
                                  levels[k].height};
        job.source.levels[k] = job.target.levels[k] = plain[k];
        job.source.levels[k].samples = upload_plane(&levels[k], plain[k].samples);
        job.target.levels[k].samples = test_device_array(device, levels[k].count, sizeof(float));
    }
    hsflow_sharpen(device, &job);
    for (int k = 0; k < 2; k++) {
        float *expected = test_host_array(levels[k].count, sizeof *expected);
        for (int i = 0; i < (int)levels[k].count; i++)
            expected[i] =
                (float)reference_sharpened(&plain[k], i % plain[k].width, i / plain[k].width);
        compare_plane(&levels[k], "level", job.target.levels[k].samples, expected);
    }
}

static void test_choose(const Level *level, int radius, int distance) {
    check_context("choosing in %dx%d, radius %d, distance %d", level->width, level->height, radius,
                  distance);
    const ChooseJob plain = {random_splines(level), random_flow(level, 2), NULL, radius, distance};
    const ChooseJob job = {upload_splines(level, plain.splines), upload_flow(level, plain.source),
                           unset_flow(level), radius, distance};
    hsflow_choose(level->device, &job);
    const FlowVector *got = test_download(level->device, job.target, level->count, sizeof *got);
    for (int i = 0; i < (int)level->count; i++)
        CHECK(reference_accepts_choice(&plain, i % level->width, i / level->width, got[i]),
              "pixel %d has (%g, %g)", i, got[i].u, got[i].v);
}

static void test_weigh(const Level *level, Penalties penalties) {
    check_context("weighing %dx%d", level->width, level->height);
    const WeighJob plain = {random_splines(level), random_floats(level->count, 0, 30),
                            random_flow(level, 3), penalties, random_system(level)};
    const WeighJob job = {upload_splines(level, plain.splines), upload_plane(level, plain.grey),
                          upload_flow(level, plain.flow), penalties,
                          upload_system(level, random_system(level))};
    reference_weigh(&plain);
    hsflow_weigh(level->device, &job);
    compare_plane(level, "x", job.system.constraints.x, plain.system.constraints.x);
    compare_plane(level, "y", job.system.constraints.y, plain.system.constraints.y);
    compare_plane(level, "t", job.system.constraints.t, plain.system.constraints.t);
    compare_plane(level, "right", job.system.right_links, plain.system.right_links);
    compare_plane(level, "down", job.system.down_links, plain.system.down_links);
}

static void test_relax(Device *device, int width, int height, int sweeps) {
    check_context("relaxing %dx%d, %d sweeps", width, height, sweeps);
    const Level level = {device, width, height, pixel_index(0, height, width)};
    const RelaxJob plain = {.system = random_system(&level),
                            .width = width,
                            .height = height,
                            .sweeps = sweeps,
                            .source = random_flow(&level, 1),
                            .target = random_flow(&level, 1)};
    RelaxJob job = plain;
    job.system = upload_system(&level, plain.system);
    job.source = upload_flow(&level, plain.source);
    job.target = unset_flow(&level);
    job.spare = unset_flow(&level);
    job.scratch =
        test_device_array(device, device_worker_count(device) * RELAX_SCRATCH + 1, sizeof(float));
    reference_relax(&plain);
    hsflow_relax(device, &job);
    test_compare_floats("flow", test_download(device, job.target, level.count, sizeof(FlowVector)),
                        (const float *)plain.target, 2 * level.count, 1e-4f);
}

static void test_edge_median(const Level *level) {
    check_context("the edge median of %dx%d", level->width, level->height);
    const EdgeMedianJob plain = {{random_flow(level, 1), NULL, level->width, level->height},
                                 random_floats(level->count, 0, 30)};
    const EdgeMedianJob job = {
        {upload_flow(level, plain.fields.source), unset_flow(level), level->width, level->height},
        upload_plane(level, plain.grey)};
    hsflow_edge_median(level->device, &job);
    const float *got =
        test_download(level->device, job.fields.target, level->count, sizeof(FlowVector));
    for (int i = 0; i < 2 * (int)level->count; i++)
        CHECK(reference_accepts_median(&plain, i / 2 % level->width, i / 2 / level->width, i % 2,
                                       got[i]),
              "value %d is %g", i, got[i]);
}

void test_size(Device *device, int width, int height) {
    const int rows = min_int(height, 37), narrow = min_int(width, 35);
    const Level level = {device, width, rows, pixel_index(0, rows, width)};
    const Level tall = {device, narrow, min_int(height, 70),
                        pixel_index(0, min_int(height, 70), narrow)};
    test_sharpen(device, width, rows);
    test_choose(&level, 0, 16);
    test_choose(&tall, 0, 1);
    test_choose(&tall, width > 100 ? 2 : 4, 0);
    test_weigh(&level, (Penalties){0.7f, 3, 10, 0.15f});
    test_weigh(&tall, (Penalties){.link = 0.4f});
    test_edge_median(width > 200 ? &tall : &level);
    test_relax(device, min_int(width + 1, 290), min_int(height, 130), width > 200 ? 10 : 22);
    test_relax(device, 1, height + 1, 1);
    if (width == 1) {
        // Sides that end exactly where a tile does.
        test_relax(device, 64, 64, 7);
        test_relax(device, 256, 20, 6);
        test_relax(device, 108, 32, 10);
    }
}
