// Every stage against the plain reference, to the byte. Confidence is a ratio of two summed costs,
// so comparing it also checks the sums behind the winners.
#include "common/base/image.h"
#include "kernels/sgm/sgm_stages.h"
#include "tests/stage/sgm_reference.h"
#include "tests/support/stage_test.h"

#include <string.h>

enum { TINY_PIXELS = 1000, SMALL_PIXELS = 20000 };

static uint8_t *random_mask(int width, int height) {
    uint8_t *mask = test_host_array(pixel_index(0, height, width), 1);
    for (int i = 0; i < width * height; i++)
        mask[i] = i / width != height / 2 && (i % width / 9 + i / width / 7) % 5 != 1 &&
                  random_int(0, 30) > 0;
    return mask;
}

// Bands of two disparities, with noise, so that every filter has something to reject.
static Frame right_view(int width, int height, bool deep, int shift) {
    const Frame near = test_texture(width, height, deep, (float)-shift - 3.4f, 0);
    const Frame far = test_texture(width, height, deep, (float)-shift, 0);
    const size_t size = deep ? sizeof(float) : 1, pixels = pixel_index(0, height, width);
    char *samples = test_host_array(pixels, size);
    for (size_t i = 0; i < pixels; i++) {
        const Frame *source = (i % width / 23 + i / width / 19) % 3 == 0 ? &near : &far;
        const size_t from = random_int(0, 6) == 0 ? random_bits() % pixels : i;
        memcpy(samples + i * size, (const char *)source->samples + from * size, size);
    }
    return (Frame){samples, width, height, deep};
}

// Returns the number of strips.
static int check_maps(Device *device, const SgmParams *params, const SgmShape *shape,
                      const SgmViews *views, ReferenceMaps expected) {
    Error error;
    SgmPlan *sgm = sgm_create(device, params, shape, &error);
    CHECK(sgm, "%s", error.text);
    sgm_run(sgm, views);
    const size_t pixels = pixel_index(0, shape->height, shape->width);
    test_compare_floats("confidence",
                        test_download(device, sgm_confidence(sgm), pixels, sizeof(float)),
                        expected.confidence, pixels, 0);
    test_compare_floats("disparity",
                        test_download(device, sgm_disparity(sgm), pixels, sizeof(float)),
                        expected.disparity, pixels, 0);
    const int strips = sgm_strip_count(sgm);
    sgm_destroy(sgm);
    return strips;
}

static void check_whole(Device *device, int width, int height, const SgmParams *params, bool deep,
                        bool masked) {
    check_context("%dx%d, %d levels from %d, census %d, paths %d, p2 %d, deep %d, masked %d", width,
                  height, params->disparities, params->min_disparity, params->census, params->paths,
                  params->p2, deep, masked);
    const size_t pixels = pixel_index(0, height, width);
    const Frame left = test_texture(width, height, deep, 0, 0);
    const Frame right = right_view(width, height, deep,
                                   params->min_disparity + min_int(params->disparities, width) / 3);
    const uint8_t *mask = masked ? random_mask(width, height) : NULL;
    const uint8_t *right_mask = masked && random_int(0, 1) ? random_mask(width, height) : NULL;
    const ReferenceMaps expected = reference_sgm(params, &left, &right, mask, right_mask);

    const SgmViews views = {test_upload_frame(device, &left).samples,
                            test_upload_frame(device, &right).samples,
                            width,
                            deep,
                            mask ? test_upload(device, mask, pixels, 1) : NULL,
                            right_mask ? test_upload(device, right_mask, pixels, 1) : NULL};
    SgmShape shape = {width, height, .confidence = true};
    check_maps(device, params, &shape, &views, expected);
    if (pixels > SMALL_PIXELS)
        return;
    shape.memory_limit = sgm_least_memory(device, params, &shape);
    const int strips = check_maps(device, params, &shape, &views, expected);
    CHECK(strips > 1 || height <= (device_is_gpu(device) ? 4 : 4 * SGM_CPU_BAND_ROWS), "no strips");
}

static SgmParams random_params(int disparities, bool wide) {
    SgmParams params = {.disparities = disparities, .speckle_step = 1};
    params.min_disparity = random_int(0, 2) == 0 ? 0 : random_int(-disparities - 5, 9);
    params.census = (SgmCensus)random_int(0, 2);
    params.paths = (SgmPaths)random_int(0, 1);
    params.p1 = random_int(0, 40);
    params.p2 =
        wide ? (random_int(0, 1) ? SGM_MAX_PENALTY : random_int(128, 300)) : random_int(40, 127);
    params.edge_gain = 0.1f * (float)random_int(0, 2);
    params.uniqueness = random_int(0, 1) ? 1 : 0.9f;
    params.subpixel = (SgmSubpixel)random_int(0, 2);
    params.median = random_int(0, 1);
    params.lr_tolerance = random_int(-1, 1);
    params.speckle_size = 6 * random_int(0, 1);
    params.edge_median = random_int(0, 1);
    params.fill = random_int(0, 3) == 0;
    return params;
}

// On a map of winding regions and holes, which cross the tiles and bands of both back ends.
static void check_filters(Device *device, int width, int height, int speckle_size, bool fill) {
    check_context("%dx%d, speckles under %d, fill %d", width, height, speckle_size, fill);
    const size_t pixels = pixel_index(0, height, width);
    const Frame pattern = test_texture(width, height, true, 0, 0);
    const ReferenceMaps maps = {test_host_array(pixels, sizeof(float)),
                                test_host_array(pixels, sizeof(float))};
    for (int i = 0; i < (int)pixels; i++) {
        const bool hole = random_int(0, 12) == 0 || (fill && i / width % 11 < 4);
        maps.disparity[i] = hole
                                ? INFINITY
                                : 1.5f * floorf(frame_sample(&pattern, i % width, i / width) / 64) +
                                      random_float(0, 0.55f);
        maps.confidence[i] = hole ? 0 : 0.5f;
    }
    const SgmFilterJob job = {
        .params = {.speckle_size = speckle_size, .speckle_step = 1, .min_disparity = -3},
        .width = width,
        .height = height,
        .confidence = test_upload(device, maps.confidence, pixels, sizeof(float)),
        .disparity = test_upload(device, maps.disparity, pixels, sizeof(float)),
        .spare = test_device_array(device, pixels, sizeof(float)),
        .right_winners = test_device_array(device, pixels, sizeof(uint32_t)),
    };
    if (fill) {
        sgm_fill(device, &job);
        reference_fill(&job.params, width, height, NULL, maps.disparity);
    } else {
        sgm_despeckle(device, &job);
        reference_despeckle(&job.params, width, height, maps);
    }
    test_compare_floats("disparity", test_download(device, job.disparity, pixels, sizeof(float)),
                        maps.disparity, pixels, 0);
    test_compare_floats("confidence", test_download(device, job.confidence, pixels, sizeof(float)),
                        maps.confidence, pixels, 0);
}

static void check_refused(Device *device, int width, int height) {
    Error error;
    CHECK(!sgm_create(device, &SGM_DEFAULT, &(SgmShape){.width = width, .height = height}, &error),
          "a plan was made for %dx%d", width, height);
}

void test_size(Device *device, int width, int height) {
    check_refused(device, 0, height);
    check_refused(device, IMAGE_MAX_SIDE + 1, 1);
    check_filters(device, width, height, 30, false);
    check_filters(device, width, height, 2000, false);
    check_filters(device, width, height, 0, true);

    SgmParams params = SGM_CLASSIC;
    params.disparities = 37;
    check_whole(device, width, height, &params, false, false);
    if (width * height > SMALL_PIXELS)
        return;
    check_whole(device, width, height, &SGM_DEFAULT, true, true);
    if (width * height > TINY_PIXELS)
        return;
    // Each compiled number of levels, full and padded, with cells of both sizes.
    static const int counts[] = {1, 2, 3, 64, 100, 128, 200, 256, 257, 384, 500, 513, 1024};
    for (size_t i = 0; i < 2 * COUNT_OF(counts); i++) {
        params = random_params(counts[i / 2], i % 2);
        check_whole(device, width, height, &params, random_int(0, 1), random_int(0, 1));
    }
    params = random_params(9, false);
    for (params.min_disparity = -5000; params.min_disparity <= 5000; params.min_disparity += 10000)
        check_whole(device, width, height, &params, false, false);
}
