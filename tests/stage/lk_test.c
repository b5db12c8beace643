// The tracker against its plain reference, at window sizes on both sides of every tiling limit.
#include "tests/stage/lk_reference.h"
#include "tests/support/stage_test.h"

enum { TRACKS = 40, FEW_TRACKS = 14, LEVELS = 3 };

typedef struct {
    Device *device;
    Frame frames[2]; // in host memory
    const uint8_t *mask;
    const LkTrack *tracks;
} Trial;

typedef struct {
    int by_status[LK_GONE + 1];
} Tally;

static Device *open_baseline(void) {
    Error error;
    Device *baseline = device_open_cpu(BACKEND_BASELINE, 1, &error);
    CHECK(baseline, "%s", error.text);
    return baseline;
}

static Pyramid build_pyramid(const Frame *frame, const LkParams *params) {
    Pyramid pyramid = {0};
    pyramid_lay_out(
        &pyramid, &(Arena){0}, frame->width, frame->height,
        pyramid_count_levels(frame->width, frame->height, params->window + 1, params->levels));
    for (int k = 0; k < pyramid.level_count; k++) {
        PyramidLevel *level = &pyramid.levels[k];
        level->samples =
            test_host_array(pixel_index(0, level->height, level->width), sizeof(float));
    }
    Device *baseline = open_baseline();
    pyramid_build(baseline, &pyramid, frame);
    device_close(baseline);
    return pyramid;
}

// After some awkward ones, random points that lie close enough together to guide each other.
static const LkTrack *make_tracks(int width, int height) {
    const float right = (float)width - 1, bottom = (float)height - 1;
    const LkTrack awkward[] = {
        {0, 0, 0, LK_NEW},          {right, 0, 0, LK_NEW},  {0, bottom, 0, LK_NEW},
        {right, bottom, 3, LK_OK},  {-0.01f, 0, 0, LK_NEW}, {0, bottom + 0.01f, 0, LK_NEW},
        {1e30f, -1e30f, 0, LK_NEW}, {0, 0, 0, LK_FLAT},     {0, 0, 0, LK_GONE},
    };
    LkTrack *tracks = test_host_array(TRACKS, sizeof *tracks);
    for (size_t i = 0; i < TRACKS; i++)
        tracks[i] = i < COUNT_OF(awkward)
                        ? awkward[i]
                        : (LkTrack){random_float(0, right / 2), random_float(0, bottom), 0, LK_NEW};
    return tracks;
}

static const LkTrack *run(Device *device, const Trial *trial, const LkParams *params,
                          size_t count) {
    const size_t width = (size_t)trial->frames[0].width, height = (size_t)trial->frames[0].height;
    const uint8_t *mask = trial->mask ? test_upload(device, trial->mask, width * height, 1) : NULL;
    Error error;
    LkPlan *lk = lk_create(device, params, width, height, count, &error);
    CHECK(lk, "%s", error.text);
    for (int slot = 0; slot < 2; slot++) {
        const Frame frame = test_upload_frame(device, &trial->frames[slot]);
        lk_prepare(lk, slot, &frame);
    }
    lk_start(lk, trial->tracks);
    lk_estimate(lk, 0, 1, mask);
    const LkTrack *got = test_download(device, lk_tracks(lk), count, sizeof *got);
    lk_destroy(lk);
    return got;
}

static Tally check_follow(const Trial *trial, const LkParams *params, size_t count) {
    static Device *baseline; // outlives the test's arrays on it
    const LkTrack *got = run(trial->device, trial, params, count);
    if (trial->device->backend == BACKEND_AVX2) {
        baseline = baseline ? baseline : open_baseline();
        test_compare_bytes("tracks", got, run(baseline, trial, params, count), count, sizeof *got);
    }

    const LkScene scene = {*params, build_pyramid(&trial->frames[0], params),
                           build_pyramid(&trial->frames[1], params), trial->mask};
    LkTrack expected[TRACKS];
    lk_reference_follow(&scene, trial->tracks, expected, count);
    // Rounding can decide whether a search takes its last step.
    const float tolerance = 2e-3f + params->epsilon;
    Tally tally = {0};
    for (size_t i = 0; i < count; i++) {
        check_context("%dx%d, %s window %d, %d iterations, track %zu from (%g, %g)",
                      trial->frames[0].width, trial->frames[0].height,
                      params->robust ? "robust" : "plain", params->window, params->iterations, i,
                      trial->tracks[i].x, trial->tracks[i].y);
        CHECK(got[i].status == expected[i].status, "status %d, expected %d", got[i].status,
              expected[i].status);
        test_compare_floats("x", &got[i].x, &expected[i].x, 1, tolerance);
        test_compare_floats("y", &got[i].y, &expected[i].y, 1, tolerance);
        test_compare_floats("residual", &got[i].residual, &expected[i].residual, 1, 10 * tolerance);
        tally.by_status[got[i].status]++;
    }
    return tally;
}

// Two steps a level, far from settled, show any error in the sums.
static void check_windows(const Trial *trial) {
    static const int windows[] = {5, 7, 9, 13, 15, 21, 23, 27, 29, LK_MAX_WINDOW};
    for (size_t i = 0; i < COUNT_OF(windows); i++) {
        for (int robust = 0; robust < 2; robust++) {
            const LkParams params = {.window = windows[i],
                                     .levels = LEVELS,
                                     .iterations = 2,
                                     .min_eigenvalue = 1e-4f,
                                     .robust = robust};
            check_follow(trial, &params, windows[i] == LK_MAX_WINDOW ? 4 : FEW_TRACKS);
        }
    }
}

static void check_presets(Trial trial, bool roomy) {
    const int classic = check_follow(&trial, &LK_CLASSIC, TRACKS).by_status[LK_OK];
    const int followed = check_follow(&trial, &LK_DEFAULT, TRACKS).by_status[LK_OK];
    CHECK(!roomy || min_int(classic, followed) > TRACKS / 2, "only %d and %d were followed",
          classic, followed);

    LkParams choosy = LK_CLASSIC;
    choosy.min_eigenvalue = 0.08f; // about the texture's own
    const size_t pixels = pixel_index(0, trial.frames[0].height, trial.frames[0].width);
    uint8_t *mask = test_host_array(pixels, 1);
    for (size_t i = 0; i < pixels; i++)
        mask[i] = i % 7 != 0;
    trial.mask = mask;
    const Tally tally = check_follow(&trial, &choosy, TRACKS);
    CHECK(!roomy || (tally.by_status[LK_OK] > 0 && tally.by_status[LK_FLAT] > 0 &&
                     tally.by_status[LK_MASKED] > 0),
          "the threshold or the mask had no effect");
}

// A shift that a single level only sometimes bridges.
static void check_retries(Trial trial) {
    trial.frames[1] = test_texture(trial.frames[0].width, trial.frames[0].height, true, 3.3f, 2.4f);
    LkParams params = LK_DEFAULT;
    params.levels = 1;
    const Tally retried = check_follow(&trial, &params, TRACKS);
    params.retry = false;
    const Tally once = check_follow(&trial, &params, TRACKS);
    CHECK(once.by_status[LK_RESIDUAL] > 0 && once.by_status[LK_BACKWARD] > 0, "no check failed");
    CHECK(retried.by_status[LK_OK] > once.by_status[LK_OK], "no retry succeeded");
}

void test_size(Device *device, int width, int height) {
    const Trial trial = {.device = device,
                         .frames = {test_texture(width, height, false, 0, 0),
                                    test_texture(width, height, true, 1.7f, -0.6f)},
                         .tracks = make_tracks(width, height)};
    const bool roomy = width > 100;
    check_windows(&trial);
    check_presets(trial, roomy);
    if (roomy)
        check_retries(trial);
}
