// The pyramid and the points against the plain reference. With no radius and no count every corner
// is a point, so each stage is seen without the later ones too.
#include "tests/stage/features_reference.h"
#include "tests/support/stage_test.h"

typedef enum {
    SCENE_TEXTURE,
    SCENE_DEEP,    // fractions, and samples beyond black and white
    SCENE_BINARY,  // the steepest slopes, and many equal scores
    SCENE_LATTICE, // the densest corners there can be, all equally strong
    SCENE_BLANK,
} Scene;

typedef enum { ALL_SIZES = 0, SMALL_ONLY = 1, MASKED = 2 } CaseFlags;

typedef struct {
    Scene scene;
    int flags;
    FeaturesParams params;
} Case;

#define FAST FEATURES_FAST, false, FEATURES_NO_DESCRIPTOR
#define HARRIS FEATURES_HARRIS, true, FEATURES_NO_DESCRIPTOR

// count, radius, levels, scale, threshold, harris_k, harris_window, patch
static const Case CASES[] = {
    {SCENE_TEXTURE, ALL_SIZES, {5000, 15, 8, 1.2f, 20, 0.04f, 7, 31, FAST}},
    {SCENE_DEEP, ALL_SIZES, {700, 3, 4, 2, 2.5f, 0.06f, 5, 15, FAST}},
    {SCENE_LATTICE, ALL_SIZES, {6000, 0, 1, 1.2f, 20, 0.04f, 3, 3, FAST}},
    {SCENE_TEXTURE, SMALL_ONLY, {0, 0, 3, 1.5f, 0, 0.04f, 7, 3, FAST}},
    {SCENE_TEXTURE, SMALL_ONLY, {1, 255, 8, 1.2f, 20, 0.25f, 7, 9, FAST}},
    {SCENE_TEXTURE, SMALL_ONLY | MASKED, {0, 33, 2, 1.2f, 5, 0.04f, 7, 9, FAST}},
    {SCENE_TEXTURE, SMALL_ONLY, {150, 5, 32, 1.01f, 10, 0, 3, 11, FAST}},
    {SCENE_BINARY, SMALL_ONLY, {0, 2, 2, 1.05f, 254, 0.04f, 7, 63, FAST}},
    {SCENE_BINARY, SMALL_ONLY, {400, 0, 3, 1.3f, 100, 0.04f, 5, 7, FAST}},
    {SCENE_LATTICE, SMALL_ONLY, {0, 0, 3, 1.01f, 20, 0.04f, 7, 5, FAST}},
    {SCENE_LATTICE, SMALL_ONLY, {0, 4, 1, 1.2f, 20, 0.04f, 7, 5, FAST}},
    {SCENE_BLANK, SMALL_ONLY, {100, 5, 2, 1.2f, 0, 0.04f, 7, 5, FAST}},
    {SCENE_TEXTURE, ALL_SIZES, {600, 3, 2, 2, 10, 0.04f, 5, 31, HARRIS}},
    {SCENE_DEEP, SMALL_ONLY, {0, 0, 3, 1.5f, 0, 0.06f, 7, 3, HARRIS}},
    {SCENE_TEXTURE, SMALL_ONLY | MASKED, {60, 6, 4, 1.2f, 10, 0.04f, 5, 15, HARRIS}},
    {SCENE_BINARY, SMALL_ONLY, {0, 0, 2, 1.05f, 150, 0.04f, 3, 63, HARRIS}},
    {SCENE_BINARY, SMALL_ONLY, {300, 0, 1, 1.2f, 20, 0, 3, 5, HARRIS}},
    {SCENE_BLANK, SMALL_ONLY, {100, 5, 2, 1.2f, 0, 0.04f, 5, 5, HARRIS}},
};

// Of the lattice's ring, only four samples fall on other dots, and those are of another grey.
static uint8_t lattice_sample(int x, int y) {
    if (x % 2 == 1 || y % 2 == 1)
        return 128;
    return x % 4 == 0 ? 255 : 0;
}

static Frame make_scene(Scene scene, int width, int height) {
    const Frame frame = test_texture(width, height, scene == SCENE_DEEP, 0, 0);
    uint8_t *bytes = (uint8_t *)frame.samples;
    float *floats = (float *)frame.samples;
    for (size_t i = 0; i < pixel_index(0, height, width); i++) {
        if (scene == SCENE_DEEP)
            floats[i] = 2.5f * floats[i] - 190;
        else if (scene == SCENE_BINARY)
            bytes[i] = random_int(0, 1) ? 255 : 0;
        else if (scene == SCENE_LATTICE)
            bytes[i] = lattice_sample((int)(i % width), (int)(i / width));
        else if (scene == SCENE_BLANK)
            bytes[i] = 77;
    }
    return frame;
}

static void compare_pyramids(Device *device, const FeaturePyramid *got,
                             const FeaturePyramid *expected) {
    CHECK(got->count == expected->count, "%d levels, expected %d", got->count, expected->count);
    for (int i = 0; i < got->count; i++) {
        const FeatureLevel *level = &got->levels[i], *plain = &expected->levels[i];
        CHECK(level->width == plain->width && level->height == plain->height, "level %d is %dx%d",
              i, level->width, level->height);
        const LevelSample *samples = test_download(
            device, level->samples, pixel_index(0, level->height, level->stride), sizeof *samples);
        for (int y = 0; y < level->height; y++)
            test_compare_bytes("row of a level", samples + pixel_index(0, y, level->stride),
                               plain->samples + pixel_index(0, y, plain->stride), level->width,
                               sizeof *samples);
    }
}

static void compare_points(Device *device, const Features *got, const Features *expected) {
    const uint32_t count = *(uint32_t *)test_download(device, got->count, 1, sizeof count);
    CHECK(count == *expected->count, "%u points, expected %u", count, *expected->count);
    if (count == 0)
        return;
    Keypoint *points = test_download(device, got->points, count, sizeof *points);
    for (uint32_t i = 0; i < count; i++) {
        const float angle = points[i].angle, exact = expected->points[i].angle;
        CHECK(angle >= 0 && angle < 360 && fabsf(remainderf(angle - exact, 360)) <= 1e-4f,
              "angle %u is %.9g, expected %.9g", i, angle, exact);
        points[i].angle = exact;
    }
    test_compare_bytes("points", points, expected->points, count, sizeof *points);
}

static void test_case(Device *device, const Case *tried, int width, int height) {
    Error error;
    FeaturesPlan *plan = features_create(device, &tried->params, width, height, &error);
    CHECK(plan, "%s", error.text);
    if (tried->scene == SCENE_BLANK) { // nothing may linger from an earlier frame
        const Frame busy = make_scene(SCENE_BINARY, width, height);
        const Frame earlier = test_upload_frame(device, &busy);
        features_detect(plan, &earlier, NULL);
    }
    const Frame host = make_scene(tried->scene, width, height);
    const Frame frame = test_upload_frame(device, &host);
    const size_t pixels = pixel_index(0, height, width);
    uint8_t *mask = tried->flags & MASKED ? test_host_array(pixels, 1) : NULL;
    for (size_t i = 0; mask && i < pixels; i++)
        mask[i] = (uint8_t)random_int(0, 2);
    features_detect(plan, &frame, mask ? test_upload(device, mask, pixels, 1) : NULL);

    const Features expected = reference_features(&host, mask, &tried->params);
    CHECK(width < 100 || (*expected.count == 0) == (tried->scene == SCENE_BLANK),
          "the scene has %u points", *expected.count);
    compare_pyramids(device, &features_result(plan)->pyramid, &expected.pyramid);
    compare_points(device, features_result(plan), &expected);
    features_destroy(plan);
}

void test_size(Device *device, int width, int height) {
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        check_context("%dx%d, case %zu", width, height, i);
        if (!(CASES[i].flags & SMALL_ONLY) || width < 200)
            test_case(device, &CASES[i], width, height);
    }
}
