// Descriptors of given points, also at and beyond the frame's edge: near to the plain reference,
// and the very bytes of the baseline CPU.
#include "tests/stage/describe_reference.h"
#include "tests/support/stage_test.h"

enum { POINTS = 37 };

typedef struct {
    FeaturePyramid pyramid;
    Keypoint *points;
    uint8_t *descriptors;
} Described;

static Described describe(Device *device, const Frame *host, FeaturesDescriptor descriptor,
                          const Keypoint *points, bool has_angles) {
    Error error;
    FeaturesParams params = FEATURES_DEFAULT;
    params.descriptor = descriptor;
    FeaturesPlan *plan = features_create_for_points(device, &params, host->width, host->height,
                                                    points, POINTS, has_angles, &error);
    CHECK(plan, "%s", error.text);
    Frame frame = *host;
    if (device_is_gpu(device))
        frame = test_upload_frame(device, host);
    features_detect(plan, &frame, NULL);
    const Features *features = features_result(plan);
    Described result = {
        features->pyramid, test_download(device, features->points, POINTS, sizeof(Keypoint)),
        test_download(device, features->descriptors, POINTS, features_descriptor_size(descriptor))};
    for (int i = 0; i < result.pyramid.count; i++) {
        FeatureLevel *level = &result.pyramid.levels[i];
        level->samples =
            test_download(device, level->samples, pixel_index(0, level->height, level->stride),
                          sizeof(LevelSample));
    }
    features_destroy(plan);
    return result;
}

// Positions are rounded to 1/128 of a pixel, which moves a sample by a fraction of a grey level.
static void compare_with_plain(const PlainDescriptors *plain, FeaturesDescriptor descriptor,
                               const uint8_t *bytes, int point) {
    const size_t size = features_descriptor_size(descriptor);
    if (descriptor != FEATURES_SIFT) {
        for (size_t bit = 0; bit < 8 * size; bit++)
            CHECK(fabs(plain->margins[bit]) < 0.3 ||
                      (bytes[bit / 8] >> bit % 8 & 1) == (plain->margins[bit] > 0),
                  "point %d: bit %zu is wrong by %g", point, bit, plain->margins[bit]);
        return;
    }
    double squares = 0;
    for (size_t i = 0; i < size; i++)
        squares += (bytes[i] - plain->sift[i]) * (bytes[i] - plain->sift[i]);
    CHECK(plain->contrast < 3 || sqrt(squares) < 10, "point %d is off by %g", point, sqrt(squares));
}

static void make_points(int width, int height, Keypoint *points) {
    for (int i = 0; i < POINTS; i++)
        points[i] = (Keypoint){.x = random_float(-3, (float)width + 2),
                               .y = random_float(-3, (float)height + 2),
                               .size = 20 * exp2f(random_float(0, 2)),
                               .angle = i < 8 ? 90.0f * (float)(i - 3) : random_float(0, 360)};
    points[0].x = points[1].y = 1e30f;
    points[0].y = points[1].x = -1e30f;
    points[2].size = 1e-20f;
}

void test_size(Device *device, int width, int height) {
    Error error;
    Device *baseline = device_open_cpu(BACKEND_BASELINE, 1, &error);
    CHECK(baseline, "%s", error.text);
    const Frame frame = test_texture(width, height, false, 0, 0);
    Keypoint points[POINTS];
    make_points(width, height, points);
    for (FeaturesDescriptor descriptor = FEATURES_BAD256; descriptor <= FEATURES_SIFT;
         descriptor++) {
        check_context("%dx%d, descriptor %d", width, height, descriptor);
        const bool has_angles = descriptor != FEATURES_BAD256;
        const size_t size = features_descriptor_size(descriptor);
        const Described got = describe(device, &frame, descriptor, points, has_angles);
        const Described expected = describe(baseline, &frame, descriptor, points, has_angles);
        test_compare_bytes("points", got.points, expected.points, POINTS, sizeof(Keypoint));
        test_compare_bytes("descriptors", got.descriptors, expected.descriptors, POINTS, size);
        for (int i = 0; i < POINTS; i++) {
            Keypoint point = points[i];
            point.level = got.points[i].level;
            point.angle = has_angles ? point.angle : got.points[i].angle;
            const PlainDescriptors plain = reference_descriptors(&got.pyramid, &point);
            compare_with_plain(&plain, descriptor, got.descriptors + i * size, i);
        }
    }
    device_close(baseline);
}
