#include "tools/flow/conditioner.h"

#include "kernels/flow/frame_resize.h"

static void lay_out(void *context, Arena *arena) {
    Conditioner *conditioner = context;
    const PictureSize from = conditioner->from, to = conditioner->to;
    if (conditioner->fills) {
        conditioner->mask = arena_take(arena, picture_pixels(from), sizeof(uint8_t));
        conditioner->filled = arena_take(arena, picture_pixels(from), sizeof(float));
        fill_pyramid_lay_out(&conditioner->pyramid, arena, (int)from.width, (int)from.height);
    }
    if (!picture_sizes_match(from, to)) {
        conditioner->between = arena_take(arena, from.width * to.height, sizeof(float));
        conditioner->resized = arena_take(arena, picture_pixels(to), sizeof(float));
    }
}

bool conditioner_start(Conditioner *conditioner, Device *device, PictureSize from, PictureSize to,
                       const uint8_t *mask, Error *error) {
    *conditioner = (Conditioner){.device = device, .from = from, .to = to, .fills = mask != NULL};
    if (!mask && picture_sizes_match(from, to))
        return true;
    conditioner->memory = device_allocate_arena(device, lay_out, conditioner, error);
    if (!conditioner->memory)
        return false;
    if (mask)
        device_upload(device, conditioner->mask, mask, picture_pixels(from));
    return device_wait(device, error);
}

void conditioner_free(Conditioner *conditioner) {
    device_free(conditioner->device, conditioner->memory);
}

Frame conditioner_apply(const Conditioner *conditioner, const Frame *frame) {
    const int width = (int)conditioner->to.width, height = (int)conditioner->to.height;
    Frame result = *frame;
    if (conditioner->fills) {
        frame_fill(
            conditioner->device,
            &(FrameFillJob){result, conditioner->mask, &conditioner->pyramid, conditioner->filled});
        result = (Frame){conditioner->filled, frame->width, frame->height, true};
    }
    if (conditioner->resized) {
        frame_resize(conditioner->device, &(FrameResizeJob){result, conditioner->between,
                                                            conditioner->resized, width, height});
        result = (Frame){conditioner->resized, width, height, true};
    }
    return result;
}
