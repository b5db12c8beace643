#include "tests/support/stage_test.h"

#include "common/base/buffer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_SKIPPED = 77, TEST_THREADS = 3 };

typedef struct {
    Device *device; // NULL for host memory
    void *memory;
} Allocation;

static Buffer allocations;
static Device *second_device;

static void *remember(Device *device, void *memory) {
    Error error;
    const Allocation allocation = {device, memory};
    CHECK(buffer_append(&allocations, &allocation, sizeof allocation, &error), "%s", error.text);
    return memory;
}

static void release_all(void) {
    const Allocation *all = (const Allocation *)allocations.data;
    for (size_t i = 0; i < allocations.size / sizeof *all; i++) {
        if (all[i].device)
            device_free(all[i].device, all[i].memory);
        else
            free(all[i].memory);
    }
    buffer_free(&allocations);
    device_close(second_device);
    second_device = NULL;
}

Device *test_second_device(const Device *first) {
    Error error;
    bool gpu_present = false;
    second_device = device_is_gpu(first) ? device_open_cuda(0, &gpu_present, &error)
                                         : device_open_cpu(first->backend, TEST_THREADS, &error);
    CHECK(second_device, "%s", error.text);
    return second_device;
}

void *test_host_array(size_t count, size_t element_size) {
    return remember(NULL, check_allocate(count, element_size));
}

void *test_device_array(Device *device, size_t count, size_t element_size) {
    Error error;
    void *memory = device_allocate(device, count * element_size, &error);
    CHECK(memory, "%s", error.text);
    device_fill(device, memory, 0xff, count * element_size);
    return remember(device, memory);
}

void *test_upload(Device *device, const void *host, size_t count, size_t element_size) {
    Error error;
    void *memory = test_device_array(device, count, element_size);
    device_upload(device, memory, host, count * element_size);
    CHECK(device_wait(device, &error), "%s", error.text);
    return memory;
}

void *test_download(Device *device, const void *memory, size_t count, size_t element_size) {
    Error error;
    void *host = test_host_array(count, element_size);
    device_download(device, host, memory, count * element_size);
    CHECK(device_wait(device, &error), "%s", error.text);
    return host;
}

static float lattice_value(int x, int y, int octave) {
    uint32_t hash = (uint32_t)x * 0x9e3779b1u ^ (uint32_t)y * 0x85ebca77u ^ (uint32_t)octave;
    hash = (hash ^ hash >> 15) * 0x2c1b3c6du;
    hash = (hash ^ hash >> 13) * 0x297a2d39u;
    return (float)(hash >> 24);
}

static float smooth_noise(float x, float y, int octave) {
    const int left = (int)floorf(x), top = (int)floorf(y);
    const float across = x - (float)left, down = y - (float)top;
    float value = 0;
    for (int j = 0; j < 2; j++)
        for (int i = 0; i < 2; i++)
            value += (i ? across : 1 - across) * (j ? down : 1 - down) *
                     lattice_value(left + i, top + j, octave);
    return value;
}

Frame test_texture(int width, int height, bool deep, float shift_x, float shift_y) {
    static const float periods[] = {2.3f, 6.1f, 19.7f}, weights[] = {0.4f, 0.35f, 0.25f};
    void *samples = test_host_array(pixel_index(0, height, width), deep ? sizeof(float) : 1);
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            float value = 0;
            for (int octave = 0; octave < (int)COUNT_OF(periods); octave++)
                value +=
                    weights[octave] * smooth_noise(((float)x - shift_x) / periods[octave],
                                                   ((float)y - shift_y) / periods[octave], octave);
            if (deep)
                ((float *)samples)[pixel_index(x, y, width)] = value;
            else
                ((uint8_t *)samples)[pixel_index(x, y, width)] = (uint8_t)lrintf(value);
        }
    }
    return (Frame){samples, width, height, deep};
}

Frame test_upload_frame(Device *device, const Frame *host) {
    Frame frame = *host;
    frame.samples = test_upload(device, host->samples, pixel_index(0, host->height, host->width),
                                host->deep ? sizeof(float) : 1);
    return frame;
}

void test_compare_floats(const char *what, const float *got, const float *expected, size_t count,
                         float tolerance) {
    for (size_t i = 0; i < count; i++)
        CHECK(got[i] == expected[i] || fabsf(got[i] - expected[i]) <= tolerance,
              "%s[%zu] is %.9g, expected %.9g", what, i, got[i], expected[i]);
}

void test_compare_bytes(const char *what, const void *got, const void *expected, size_t count,
                        size_t element_size) {
    const uint8_t *a = got, *b = expected;
    for (size_t i = 0; i < count * element_size; i++)
        CHECK(a[i] == b[i], "%s[%zu]: byte %zu is %d, expected %d", what, i / element_size,
              i % element_size, a[i], b[i]);
}

static Device *open_backend(const char *name, Error *error) {
    bool gpu_present = false;
    if (strcmp(name, "cuda") == 0)
        return device_open_cuda(0, &gpu_present, error);
    CHECK(strcmp(name, "avx2") == 0 || strcmp(name, "baseline") == 0, "no back end %s", name);
    return device_open_cpu(name[0] == 'a' ? BACKEND_AVX2 : BACKEND_BASELINE, TEST_THREADS, error);
}

int main(int argc, char **argv) {
    static const int sizes[][2] = {{1, 1}, {17, 13}, {131, 70}, {631, 479}};
    CHECK(argc >= 2, "usage: %s baseline|avx2|cuda [small]", argv[0]);
    Error error;
    Device *device = open_backend(argv[1], &error);
    if (!device) {
        (void)fprintf(stderr, "%s\n", error.text);
        return EXIT_SKIPPED;
    }
    for (size_t i = 0; i < COUNT_OF(sizes) - (argc > 2); i++) {
        check_context("%dx%d", sizes[i][0], sizes[i][1]);
        test_size(device, sizes[i][0], sizes[i][1]);
        release_all();
    }
    device_close(device);
    return EXIT_SUCCESS;
}
