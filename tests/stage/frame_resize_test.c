// Resizing a frame, against a triangle filter over both axes at once in double precision.
#include "kernels/flow/frame_resize.h"
#include "tests/support/stage_test.h"

static float reference_at(const Frame *source, int width, int height, int x, int y) {
    const double step_x = (double)source->width / width, step_y = (double)source->height / height;
    const double at_x = (x + 0.5) * step_x - 0.5, at_y = (y + 0.5) * step_y - 0.5;
    const double reach_x = fmax(step_x, 1), reach_y = fmax(step_y, 1);
    double sum = 0, total = 0;
    for (int j = (int)fmax(at_y - reach_y, 0); j < source->height && j < at_y + reach_y; j++) {
        for (int i = (int)fmax(at_x - reach_x, 0); i < source->width && i < at_x + reach_x; i++) {
            const double weight =
                fmax(1 - fabs(i - at_x) / reach_x, 0) * fmax(1 - fabs(j - at_y) / reach_y, 0);
            sum += weight * frame_sample(source, i, j);
            total += weight;
        }
    }
    return (float)(sum / total);
}

static void test_to(Device *device, const Frame *source, int width, int height) {
    check_context("%dx%d to %dx%d", source->width, source->height, width, height);
    const size_t count = pixel_index(0, height, width);
    const FrameResizeJob job = {
        test_upload_frame(device, source),
        test_device_array(device, pixel_index(0, height, source->width), sizeof(float)),
        test_device_array(device, count, sizeof(float)), width, height};
    frame_resize(device, &job);
    float *expected = test_host_array(count, sizeof *expected);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            expected[pixel_index(x, y, width)] = reference_at(source, width, height, x, y);
    test_compare_floats("frame", test_download(device, job.target, count, sizeof(float)), expected,
                        count, 2e-3f);
}

void test_size(Device *device, int width, int height) {
    const Frame plain = test_texture(width, height, false, 0, 0);
    const Frame deep = test_texture(width, height, true, 0, 0);
    test_to(device, &plain, divide_up(width, 2), divide_up(height, 2));
    test_to(device, &deep, divide_up(3 * width, 13), height + 5);
    test_to(device, &plain, width + 19, divide_up(height, 7));
    test_to(device, &deep, 1, 1);
    if (width == 17) { // once: positions on the longest side need more than 32 bits
        const Frame longest = test_texture(65535, 1, false, 0, 0);
        test_to(device, &longest, 40000, 1);
    }
}
