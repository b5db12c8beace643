// Filling masked pixels, against a recursive pull and push in double precision.
#include "kernels/shared/frame_fill.h"
#include "tests/support/stage_test.h"

#include <stdlib.h>

typedef struct {
    double *values, *known; // values are multiplied by `known` until they are filled
    int width, height;
} Grid;

static Grid make_grid(int width, int height) {
    const size_t count = pixel_index(0, height, width);
    return (Grid){test_host_array(count, sizeof(double)), test_host_array(count, sizeof(double)),
                  width, height};
}

static size_t nearest(const Grid *grid, int x, int y) {
    return pixel_index(clamp_int(x, 0, grid->width - 1), clamp_int(y, 0, grid->height - 1),
                       grid->width);
}

static double bilinear(const Grid *grid, double x, double y) {
    double sum = 0;
    for (int j = (int)floor(y); j <= (int)ceil(y); j++)
        for (int i = (int)floor(x); i <= (int)ceil(x); i++)
            sum += (1 - fabs(i - x)) * (1 - fabs(j - y)) * grid->values[nearest(grid, i, j)];
    return sum;
}

static void reference_fill(const Grid *grid) {
    if (grid->width == 1 && grid->height == 1) {
        grid->values[0] = grid->known[0] > 0 ? grid->values[0] / grid->known[0] : 0;
        return;
    }
    const Grid half = make_grid(divide_up(grid->width, 2), divide_up(grid->height, 2));
    for (int y = 0; y < 2 * half.height; y++) {
        for (int x = 0; x < 2 * half.width; x++) {
            half.values[nearest(&half, x / 2, y / 2)] += grid->values[nearest(grid, x, y)] / 4;
            half.known[nearest(&half, x / 2, y / 2)] += grid->known[nearest(grid, x, y)] / 4;
        }
    }
    reference_fill(&half);
    for (int y = 0; y < grid->height; y++) {
        for (int x = 0; x < grid->width; x++) {
            const size_t i = nearest(grid, x, y);
            grid->values[i] = grid->known[i] > 0 ? grid->values[i] / grid->known[i]
                                                 : bilinear(&half, (x - 0.5) / 2, (y - 0.5) / 2);
        }
    }
}

static void test_mask(Device *device, const Frame *source, const uint8_t *mask) {
    const size_t count = pixel_index(0, source->height, source->width);
    const Grid grid = make_grid(source->width, source->height);
    float *spoilt = test_host_array(count, sizeof *spoilt);
    for (size_t i = 0; i < count; i++) {
        grid.known[i] = mask[i] != 0;
        grid.values[i] = mask[i] ? frame_sample(source, (int)i, 0) : 0;
        spoilt[i] = mask[i] ? (float)grid.values[i] : NAN;
    }
    reference_fill(&grid);
    float *expected = test_host_array(count, sizeof *expected);
    for (size_t i = 0; i < count; i++)
        expected[i] = (float)grid.values[i];

    FillPyramid pyramid;
    Arena arena = {0};
    fill_pyramid_lay_out(&pyramid, &arena, source->width, source->height);
    arena = (Arena){test_device_array(device, arena.used, 1), 0};
    fill_pyramid_lay_out(&pyramid, &arena, source->width, source->height);
    const Frame deep = {spoilt, source->width, source->height, true};
    const FrameFillJob job = {test_upload_frame(device, source->deep ? &deep : source),
                              test_upload(device, mask, count, 1), &pyramid,
                              test_device_array(device, count, sizeof(float))};
    frame_fill(device, &job);
    test_compare_floats("frame", test_download(device, job.target, count, sizeof(float)), expected,
                        count, 1e-3f);
}

void test_size(Device *device, int width, int height) {
    const Frame plain = test_texture(width, height, false, 0, 0);
    const Frame deep = test_texture(width, height, true, 0, 0);
    uint8_t *mask = test_host_array(pixel_index(0, height, width), 1);
    check_context("%dx%d, all masked", width, height);
    test_mask(device, &deep, mask);

    check_context("%dx%d, one pixel known", width, height);
    mask[pixel_index(width - 1, height / 2, width)] = 1;
    test_mask(device, &plain, mask);

    check_context("%dx%d, a block and specks masked", width, height);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            mask[pixel_index(x, y, width)] =
                x > width / 3 && abs(y - height / 2) < height / 4 ? 0 : (uint8_t)random_int(0, 9);
    test_mask(device, &plain, mask);
    test_mask(device, &deep, mask);
}
