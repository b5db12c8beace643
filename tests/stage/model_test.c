// Robust fitting, on pairs made from a known geometry. It runs on the host whatever the back end.
#include "kernels/model/model.h"
#include "tests/support/stage_test.h"

#include <math.h>

enum { WIDTH = 1280, HEIGHT = 720, MOST_PAIRS = 600 };

static const double TRANSFORMS[][9] = {
    [MODEL_SIMILARITY] = {0.9, -0.3, 140, 0.3, 0.9, -75, 0, 0, 1},
    [MODEL_AFFINE] = {1.1, 0.2, -60, -0.1, 0.8, 90, 0, 0, 1},
    [MODEL_HOMOGRAPHY] = {0.8, 0.25, 30, -0.15, 1.05, 70, 3e-4, -1e-4, 1},
    [MODEL_FUNDAMENTAL] = {1.02, 0.05, -20, -0.04, 0.98, 15, 5e-5, 2e-5, 1}, // of one plane
};
static const double EPIPOLE[3] = {3000, 700, 1};

typedef struct {
    ModelKind kind;
    int true_count, false_count; // the true pairs come first
    float noise;
    int off_plane; // of the true pairs
    bool on_line;
} Scene;

typedef struct {
    PointPair exact[MOST_PAIRS], pairs[MOST_PAIRS];
    bool inliers[MOST_PAIRS];
    Model model;
} Trial;

static void apply(const double *matrix, double x, double y, double image[3]) {
    for (int i = 0; i < 3; i++)
        image[i] = matrix[3 * i] * x + matrix[3 * i + 1] * y + matrix[3 * i + 2];
}

static PointPair true_pair(const Scene *scene, bool off_plane) {
    const float x = random_float(0, WIDTH);
    const float y = scene->on_line ? 100 + 0.4f * x : random_float(0, HEIGHT);
    const double parallax = off_plane ? random_float(0.005f, 0.06f) : 0;
    double image[3];
    apply(TRANSFORMS[scene->kind], x, y, image);
    for (int i = 0; i < 3; i++)
        image[i] += parallax * EPIPOLE[i];
    return (PointPair){x, y, (float)(image[0] / image[2]), (float)(image[1] / image[2])};
}

static void fit(Trial *trial, ModelKind kind, int count) {
    Error error;
    ModelParams params = MODEL_DEFAULT;
    params.kind = kind;
    params.max_samples = 2000;
    CHECK(model_fit(&params, trial->pairs, (size_t)count, &trial->model, trial->inliers, &error),
          "%s", error.text);
    size_t flagged = 0;
    for (int i = 0; i < count; i++)
        flagged += trial->inliers[i];
    CHECK(flagged == trial->model.inlier_count, "%zu flags", flagged);
    CHECK(isnan(trial->model.matrix[0]) == (trial->model.status != MODEL_FOUND), "wrong matrix");
}

static Trial *try_scene(Scene scene) {
    check_context("%s, %d true (%d off the plane), %d false, noise %g",
                  MODEL_KIND_NAMES[scene.kind], scene.true_count, scene.off_plane,
                  scene.false_count, scene.noise);
    Trial *trial = test_host_array(1, sizeof *trial);
    const int count = scene.true_count + scene.false_count;
    for (int i = 0; i < count; i++) {
        PointPair *pair = &trial->pairs[i];
        if (i >= scene.true_count) {
            *pair = (PointPair){random_float(0, WIDTH), random_float(0, HEIGHT),
                                random_float(0, WIDTH), random_float(0, HEIGHT)};
            continue;
        }
        *pair = trial->exact[i] = true_pair(&scene, i < scene.off_plane);
        pair->xb += scene.noise * random_float(-1, 1);
        pair->yb += scene.noise * random_float(-1, 1);
    }
    fit(trial, scene.kind, count);
    return trial;
}

static void expect_status(const Trial *trial, ModelStatus status) {
    CHECK(trial->model.status == status, "the status is %s, expected %s",
          MODEL_STATUS_NAMES[trial->model.status], MODEL_STATUS_NAMES[status]);
}

static void expect_model(const Trial *trial, ModelKind kind, int true_count, double tolerance) {
    expect_status(trial, MODEL_FOUND);
    for (int i = 0; i < true_count; i++) {
        const PointPair *pair = &trial->exact[i];
        double image[3];
        apply(trial->model.matrix, pair->xa, pair->ya, image);
        const double distance =
            kind == MODEL_FUNDAMENTAL
                ? fabs(image[0] * pair->xb + image[1] * pair->yb + image[2]) /
                      hypot(image[0], image[1])
                : hypot(image[0] / image[2] - pair->xb, image[1] / image[2] - pair->yb);
        CHECK(trial->inliers[i] && distance < tolerance, "pair %d is off by %g", i, distance);
    }
}

static void test_kind(ModelKind kind, int sample_size) {
    const int few = 2 * sample_size + 1;
    expect_model(try_scene((Scene){kind, few, 0, 0, kind == MODEL_FUNDAMENTAL ? few : 0, false}),
                 kind, few, 0.01);

    const Scene noisy = {kind, 300, 250, 1, kind == MODEL_FUNDAMENTAL ? 300 : 0, false};
    Trial *trial = try_scene(noisy);
    expect_model(trial, kind, 300, 1);
    CHECK(trial->model.inlier_count < 315, "%zu inliers", trial->model.inlier_count);
    const Model first = trial->model;
    fit(trial, kind, 550);
    test_compare_bytes("a second fit", trial->model.matrix, first.matrix, 9, sizeof(double));
    trial->pairs[549] = (PointPair){3e38f, -3e38f, 1e30f, 3e38f};
    fit(trial, kind, 550);
    expect_model(trial, kind, 300, 1);

    expect_status(try_scene((Scene){.kind = kind}), MODEL_TOO_FEW);
    expect_status(try_scene((Scene){.kind = kind, .true_count = sample_size}), MODEL_TOO_FEW);
    expect_status(try_scene((Scene){.kind = kind, .false_count = 30}), MODEL_CHANCE);

    // The same mismatches, as if found on four levels.
    trial = try_scene((Scene){.kind = kind, .false_count = 100});
    for (int i = 100; i < 400; i++) {
        trial->pairs[i] = trial->pairs[i % 100];
        trial->pairs[i].xa += random_float(-1, 1);
    }
    fit(trial, kind, 400);
    expect_status(trial, MODEL_CHANCE);

    for (int i = 0; i < 50; i++)
        trial->pairs[i] = trial->pairs[0];
    fit(trial, kind, 50);
    expect_status(trial, MODEL_DEGENERATE);
    expect_status(try_scene((Scene){kind, 100, 20, 0.5f, 0, true}),
                  kind == MODEL_SIMILARITY ? MODEL_FOUND : MODEL_DEGENERATE);
}

static void test_planes(void) {
    for (int noise = 0; noise < 2; noise++) {
        const Trial *trial =
            try_scene((Scene){MODEL_FUNDAMENTAL, 300, 100 * noise, (float)noise, 0, false});
        expect_status(trial, MODEL_PLANAR);
        CHECK(trial->model.inlier_count / 2 == 150, "%zu inliers", trial->model.inlier_count);
    }
    expect_model(try_scene((Scene){MODEL_FUNDAMENTAL, 500, 60, 0.3f, 20, false}), MODEL_FUNDAMENTAL,
                 500, 1.5);
}

// A scene of little depth, whose precise points were each found on three levels.
static void test_shallow_scene(void) {
    Trial *trial = test_host_array(1, sizeof *trial);
    for (int i = 0; i < MOST_PAIRS; i++) {
        const float x = random_float(0, WIDTH), y = random_float(0, HEIGHT);
        const PointPair fresh = {x, y, x - random_float(5, 12), y};
        trial->pairs[i] = trial->exact[i] = i % 3 ? trial->exact[i - 1] : fresh;
        trial->pairs[i].yb += random_float(-0.3f, 0.3f);
    }
    check_context("a shallow scene");
    fit(trial, MODEL_FUNDAMENTAL, MOST_PAIRS);
    expect_model(trial, MODEL_FUNDAMENTAL, MOST_PAIRS, 0.3);
}

// A fifth of the points move on their own, by less than the threshold.
static void test_slow_object(void) {
    Trial *trial = try_scene((Scene){.kind = MODEL_SIMILARITY, .true_count = 500, .noise = 0.05f});
    for (int i = 400; i < 500; i++)
        trial->pairs[i].xb += 1.5f;
    fit(trial, MODEL_SIMILARITY, 500);
    expect_model(trial, MODEL_SIMILARITY, 400, 0.02);
}

void test_size(Device *device, int width, int height) {
    (void)device;
    if (width * height > 1) // no picture is involved, so once is enough
        return;
    test_kind(MODEL_SIMILARITY, 2);
    test_kind(MODEL_AFFINE, 3);
    test_kind(MODEL_HOMOGRAPHY, 4);
    test_kind(MODEL_FUNDAMENTAL, 7);
    test_planes();
    test_shallow_scene();
    test_slow_object();
}
