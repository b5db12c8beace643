// The tracker against its plain reference, at window sizes on both sides of every tiling limit.
#include "kernels/lk/lk_stages.h"
#include "tests/stage/lk_reference.h"
#include "tests/support/stage_test.h"

enum { TRACKS = 40, LEVELS = 3 };

typedef struct {
    Pyramid on_device, on_host;
} TestPyramid;

static TestPyramid build_pyramid(Device *device, const Frame *frame) {
    TestPyramid pyramid = {0};
    const int levels = pyramid_count_levels(frame->width, frame->height, 8, LEVELS);
    Arena arena = {0};
    pyramid_lay_out(&pyramid.on_device, &arena, frame->width, frame->height, levels);
    for (int k = 0; k < levels; k++) {
        PyramidLevel *level = &pyramid.on_device.levels[k];
        level->samples =
            test_device_array(device, pixel_index(0, level->height, level->width), sizeof(float));
    }
    const Frame uploaded = test_upload_frame(device, frame);
    pyramid_build(device, &pyramid.on_device, &uploaded);
    pyramid.on_host = pyramid.on_device;
    for (int k = 0; k < levels; k++) {
        PyramidLevel *level = &pyramid.on_host.levels[k];
        level->samples = test_download(device, level->samples,
                                       pixel_index(0, level->height, level->width), sizeof(float));
    }
    return pyramid;
}

static const LkTrack *make_tracks(int width, int height) {
    const float right = (float)width - 1, bottom = (float)height - 1;
    const LkTrack awkward[] = {
        {0, 0, 0, LK_NEW},          {right, 0, 0, LK_NEW},  {0, bottom, 0, LK_NEW},
        {right, bottom, 3, LK_OK},  {-0.01f, 0, 0, LK_NEW}, {0, bottom + 0.01f, 0, LK_NEW},
        {1e30f, -1e30f, 0, LK_NEW}, {0, 0, 0, LK_FLAT},     {0, 0, 0, LK_OUTSIDE},
        {0, 0, 0, LK_GONE},
    };
    LkTrack *tracks = test_host_array(TRACKS, sizeof *tracks);
    for (size_t i = 0; i < TRACKS; i++)
        tracks[i] = i < COUNT_OF(awkward)
                        ? awkward[i]
                        : (LkTrack){random_float(0, right), random_float(0, bottom), 0, LK_NEW};
    return tracks;
}

static const LkTrack *run_stage(Device *device, LkFollowJob job) {
    job.to = test_device_array(device, job.count, sizeof *job.to);
    job.scratch = test_device_array(device, device_worker_count(device) * LK_SCRATCH_PLANES + 1,
                                    lk_scratch_plane_size(job.params.window) * sizeof(float));
    lk_follow(device, &job);
    return test_download(device, job.to, job.count, sizeof *job.to);
}

static void check_same_as_baseline(const LkFollowJob *job, const LkTrack *got) {
    Error error;
    Device *baseline = device_open_cpu(BACKEND_BASELINE, 1, &error);
    CHECK(baseline, "%s", error.text);
    LkFollowJob again = *job;
    again.to = test_host_array(job->count, sizeof *again.to);
    again.scratch = test_host_array(LK_SCRATCH_PLANES,
                                    lk_scratch_plane_size(job->params.window) * sizeof(float));
    lk_follow(baseline, &again);
    test_compare_bytes("tracks", got, again.to, job->count, sizeof *got);
    device_close(baseline);
}

// Returns how many tracks are LK_OK.
static int check_follow(Device *device, const LkParams *params, const TestPyramid *earlier,
                        const TestPyramid *later, size_t count) {
    const int width = earlier->on_host.levels[0].width, height = earlier->on_host.levels[0].height;
    const LkTrack *tracks = make_tracks(width, height);
    const LkFollowJob job = {
        .params = *params,
        .earlier = earlier->on_device,
        .later = later->on_device,
        .from = test_upload(device, tracks, count, sizeof *tracks),
        .count = count,
    };
    const LkTrack *got = run_stage(device, job);
    if (device->backend == BACKEND_AVX2)
        check_same_as_baseline(&job, got);

    int followed = 0;
    for (size_t i = 0; i < count; i++) {
        check_context("%dx%d, window %d, %d iterations, track %zu from (%g, %g)", width, height,
                      params->window, params->iterations, i, tracks[i].x, tracks[i].y);
        const LkTrack expected =
            lk_reference_follow(params, &earlier->on_host, &later->on_host, tracks[i]);
        CHECK(got[i].status == expected.status, "status %d, expected %d", got[i].status,
              expected.status);
        test_compare_floats("x", &got[i].x, &expected.x, 1, 1e-3f);
        test_compare_floats("y", &got[i].y, &expected.y, 1, 1e-3f);
        test_compare_floats("residual", &got[i].residual, &expected.residual, 1, 1e-2f);
        followed += got[i].status == LK_OK;
    }
    return followed;
}

void test_size(Device *device, int width, int height) {
    const Frame frames[] = {test_texture(width, height, false, 0, 0),
                            test_texture(width, height, true, 1.7f, -0.6f)};
    const TestPyramid earlier = build_pyramid(device, &frames[0]);
    const TestPyramid later = build_pyramid(device, &frames[1]);

    // Two steps a level, far from settled, show any error in the sums.
    static const int windows[] = {3, 7, 9, 11, 13, 21, 23, 29, 31, 59, LK_MAX_WINDOW};
    for (size_t i = 0; i < COUNT_OF(windows); i++) {
        const LkParams params = {windows[i], LEVELS, 2, 0, 1e-4f};
        check_follow(device, &params, &earlier, &later, windows[i] > 31 ? 12 : TRACKS);
    }

    const int followed = check_follow(device, &LK_CLASSIC, &earlier, &later, TRACKS);
    CHECK(width == 1 || followed > TRACKS / 2, "only %d tracks were followed", followed);

    LkParams choosy = LK_CLASSIC;
    choosy.min_eigenvalue = 0.08f; // about the texture's own
    const int chosen = check_follow(device, &choosy, &earlier, &later, TRACKS);
    CHECK(width < 100 || (chosen > 0 && chosen < followed), "%d of %d tracks passed the threshold",
          chosen, followed);
}
