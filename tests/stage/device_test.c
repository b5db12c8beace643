// The device layer itself: copies, arenas and recordings.
#include "tests/support/stage_test.h"

typedef struct {
    Device *device;
    size_t count;
    uint8_t *source, *target;
} CopyPlan;

static void lay_out(void *context, Arena *arena) {
    CopyPlan *plan = context;
    plan->source = arena_take(arena, plan->count, 1);
    plan->target = arena_take(arena, plan->count, 1);
}

static void queue_copy(void *context) {
    const CopyPlan *plan = context;
    device_copy(plan->device, plan->target, plan->source, plan->count);
}

void test_size(Device *device, int width, int height) {
    Error error;
    CopyPlan plan = {.device = device, .count = pixel_index(0, height, width)};
    void *memory = device_allocate_arena(device, lay_out, &plan, &error);
    CHECK(memory, "%s", error.text);
    CHECK((uintptr_t)plan.target % ARENA_ALIGNMENT == 0, "the second array is not aligned");

    Recording *recording = NULL;
    for (int shift = 0; shift < 3; shift++) {
        const Frame frame = test_texture(width, height, false, (float)shift, 0);
        device_upload(device, plan.source, frame.samples, plan.count);
        device_replay(device, &recording, queue_copy, &plan);
        test_compare_bytes("copy", test_download(device, plan.target, plan.count, 1), frame.samples,
                           plan.count, 1);
    }
    device_forget(device, &recording);
    device_free(device, memory);
}
