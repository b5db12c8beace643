#include "tools/flow/preprocess.h"

#include "kernels/flow/frame_resize.h"

static void lay_out(void *context, Arena *arena) {
    Preprocessor *preprocessor = context;
    const PictureSize from = preprocessor->from, to = preprocessor->to;
    if (preprocessor->fills) {
        preprocessor->mask = arena_take(arena, picture_pixels(from), sizeof(uint8_t));
        preprocessor->filled = arena_take(arena, picture_pixels(from), sizeof(float));
        fill_pyramid_lay_out(&preprocessor->pyramid, arena, (int)from.width, (int)from.height);
    }
    if (!picture_sizes_match(from, to)) {
        preprocessor->between = arena_take(arena, from.width * to.height, sizeof(float));
        preprocessor->resized = arena_take(arena, picture_pixels(to), sizeof(float));
    }
}

bool preprocessor_start(Preprocessor *preprocessor, Device *device, PictureSize from,
                        PictureSize to, const uint8_t *mask, Error *error) {
    *preprocessor = (Preprocessor){.device = device, .from = from, .to = to, .fills = mask != NULL};
    if (!mask && picture_sizes_match(from, to))
        return true;
    preprocessor->memory = device_allocate_arena(device, lay_out, preprocessor, error);
    if (!preprocessor->memory)
        return false;
    if (mask)
        device_upload(device, preprocessor->mask, mask, picture_pixels(from));
    return device_wait(device, error);
}

void preprocessor_free(Preprocessor *preprocessor) {
    device_free(preprocessor->device, preprocessor->memory);
}

Frame preprocessor_apply(const Preprocessor *preprocessor, const Frame *frame) {
    const int width = (int)preprocessor->to.width, height = (int)preprocessor->to.height;
    Frame result = *frame;
    if (preprocessor->fills) {
        frame_fill(preprocessor->device,
                   &(FrameFillJob){result, preprocessor->mask, &preprocessor->pyramid,
                                   preprocessor->filled});
        result = (Frame){preprocessor->filled, frame->width, frame->height, true};
    }
    if (preprocessor->resized) {
        frame_resize(preprocessor->device, &(FrameResizeJob){result, preprocessor->between,
                                                             preprocessor->resized, width, height});
        result = (Frame){preprocessor->resized, width, height, true};
    }
    return result;
}
