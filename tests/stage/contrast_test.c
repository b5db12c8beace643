// Contrast normalisation against plain sums in double precision.
#include "kernels/shared/contrast.h"
#include "tests/support/stage_test.h"

// Over the whole of a padded plane but its outer `radius` pixels.
static double *blurred(const double *plane, int width, int height, int radius, double sigma) {
    double weights[2 * CONTRAST_MAX_RADIUS + 1], total = 0;
    for (int i = -radius; i <= radius; i++)
        total += weights[i + radius] = exp(-i * i / (2 * sigma * sigma));
    double *result = test_host_array(pixel_index(0, height, width), sizeof *result);
    for (int y = radius; y < height - radius; y++)
        for (int x = radius; x < width - radius; x++)
            for (int j = -radius; j <= radius; j++)
                for (int i = -radius; i <= radius; i++)
                    result[y * width + x] += weights[i + radius] * weights[j + radius] /
                                             (total * total) * plane[(y + j) * width + x + i];
    return result;
}

static float *reference(const Frame *frame, int radius, double sigma, double noise) {
    const int pad = 2 * radius, width = frame->width + 2 * pad, height = frame->height + 2 * pad;
    double *detail = test_host_array(pixel_index(0, height, width), sizeof *detail);
    double *squares = test_host_array(pixel_index(0, height, width), sizeof *squares);
    for (int i = 0; i < width * height; i++)
        detail[i] = frame_sample(frame, clamp_int(i % width - pad, 0, frame->width - 1),
                                 clamp_int(i / width - pad, 0, frame->height - 1));
    const double *mean = blurred(detail, width, height, radius, sigma);
    for (int i = 0; i < width * height; i++) {
        detail[i] -= mean[i];
        squares[i] = detail[i] * detail[i];
    }
    const double *variance = blurred(squares, width, height, radius, sigma);
    float *result = test_host_array(pixel_index(0, frame->height, frame->width), sizeof *result);
    for (int i = 0; i < frame->width * frame->height; i++) {
        const int at = (i / frame->width + pad) * width + i % frame->width + pad;
        result[i] = (float)(detail[at] / sqrt(variance[at] + noise * noise));
    }
    return result;
}

static void test_sigma(Device *device, int width, int height, float sigma, float noise) {
    enum { LEVELS = 3 };
    ContrastJob job = {
        {.level_count = LEVELS}, {.level_count = LEVELS}, contrast_filter(sigma, noise)};
    CHECK(job.filter.radius >= 2 * sigma, "radius %d for sigma %g", job.filter.radius, sigma);
    Frame frames[LEVELS];
    for (int k = 0; k < LEVELS; k++) {
        const int columns = divide_up(width, 1 + 2 * k), rows = divide_up(height, 1 + k);
        const size_t count = pixel_index(0, rows, columns);
        frames[k] = test_texture(columns, rows, true, (float)k, 0);
        job.source.levels[k] = (PyramidLevel){
            test_upload(device, frames[k].samples, count, sizeof(float)), columns, rows};
        job.target.levels[k] =
            (PyramidLevel){test_device_array(device, count, sizeof(float)), columns, rows};
    }
    contrast_normalise(device, &job);
    for (int k = 0; k < LEVELS; k++) {
        check_context("%dx%d, sigma %g", frames[k].width, frames[k].height, sigma);
        const size_t count = pixel_index(0, frames[k].height, frames[k].width);
        test_compare_floats(
            "level", test_download(device, job.target.levels[k].samples, count, sizeof(float)),
            reference(&frames[k], job.filter.radius, sigma, noise), count, 1e-4f);
    }
}

void test_size(Device *device, int width, int height) {
    test_sigma(device, width, min_int(height, 140), 1.5f, 2);
    test_sigma(device, min_int(width, 70), min_int(height, 40), 3, 1);
    test_sigma(device, min_int(width, 70), min_int(height, 40), CONTRAST_MAX_SIGMA, 8);
}
