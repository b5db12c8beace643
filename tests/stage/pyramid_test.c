// Every level of a pyramid against a plain 5x5 sum over the level before.
#include "kernels/shared/pyramid.h"
#include "tests/support/stage_test.h"

typedef struct {
    Pyramid pyramid;
    int width, height, level_count;
} Plan;

static void lay_out(void *context, Arena *arena) {
    Plan *plan = context;
    pyramid_lay_out(&plan->pyramid, arena, plan->width, plan->height, plan->level_count);
}

static int reflect(int index, int count) {
    while (count > 1 && (index < 0 || index >= count))
        index = index < 0 ? -index : 2 * (count - 1) - index;
    return count > 1 ? index : 0;
}

static float halved_sample(const Frame *source, int x, int y) {
    static const double weights[] = {1, 4, 6, 4, 1};
    double sum = 0;
    for (int j = 0; j < 5; j++)
        for (int i = 0; i < 5; i++)
            sum += weights[i] * weights[j] *
                   frame_sample(source, reflect(2 * x + i - 2, source->width),
                                reflect(2 * y + j - 2, source->height));
    return (float)(sum / 256);
}

static void check_pyramid(Device *device, int width, int height, bool deep, int level_count) {
    check_context("%dx%d, deep %d, %d levels", width, height, deep, level_count);
    Error error;
    Plan plan = {.width = width, .height = height, .level_count = level_count};
    void *memory = device_allocate_arena(device, lay_out, &plan, &error);
    CHECK(memory, "%s", error.text);
    Frame source = test_texture(width, height, deep, 0, 0);
    const Frame frame = test_upload_frame(device, &source);
    pyramid_build(device, &plan.pyramid, &frame);

    for (int k = 0; k < level_count; k++) {
        const PyramidLevel *level = &plan.pyramid.levels[k];
        CHECK(level->width == width && level->height == height, "level %d is %dx%d", k,
              level->width, level->height);
        const size_t count = pixel_index(0, height, width);
        float *expected = test_host_array(count, sizeof *expected);
        for (int y = 0; y < height; y++)
            for (int x = 0; x < width; x++)
                expected[pixel_index(x, y, width)] =
                    k == 0 ? frame_sample(&source, x, y) : halved_sample(&source, x, y);
        const float *got = test_download(device, level->samples, count, sizeof *got);
        test_compare_floats("level", got, expected, count, k == 0 ? 0 : 1e-4f);
        source = (Frame){got, width, height, true};
        width = (width + 1) / 2;
        height = (height + 1) / 2;
    }
    device_free(device, memory);
}

void test_size(Device *device, int width, int height) {
    check_pyramid(device, width, height, false, 6);
    check_pyramid(device, width + 1, height + 1, true, 3);
    check_pyramid(device, width, height, false, 1);
    check_pyramid(device, 2048 + width, 3, false, 3); // longer than the CPU's span

    CHECK(pyramid_count_levels(width, height, 1000, 9) == 1, "the frame itself always counts");
    CHECK(pyramid_count_levels(640, 45, 12, 9) == 3, "sides of 45, 23 and 12");
    CHECK(pyramid_count_levels(640, 480, 12, 4) == 4, "no more than asked for");
}
