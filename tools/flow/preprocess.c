#include "tools/flow/preprocess.h"

#include "kernels/flow/frame_resize.h"

static void lay_out_fill(void *context, Arena *arena) {
    Preprocessor *preprocessor = context;
    const PictureSize from = preprocessor->from;
    preprocessor->filled = arena_take(arena, picture_pixels(from), sizeof(float));
    fill_pyramid_lay_out(&preprocessor->pyramid, arena, (int)from.width, (int)from.height);
}

static void lay_out_resize(void *context, Arena *arena) {
    Preprocessor *preprocessor = context;
    const PictureSize from = preprocessor->from, to = preprocessor->to;
    preprocessor->between = arena_take(arena, from.width * to.height, sizeof(float));
    preprocessor->resized = arena_take(arena, picture_pixels(to), sizeof(float));
}

bool preprocessor_start(Preprocessor *preprocessor, Device *device, PictureSize from,
                        PictureSize to, Error *error) {
    *preprocessor = (Preprocessor){.device = device, .from = from, .to = to};
    if (picture_sizes_match(from, to))
        return true;
    preprocessor->resize_memory =
        device_allocate_arena(device, lay_out_resize, preprocessor, error);
    return preprocessor->resize_memory != NULL;
}

void preprocessor_free(Preprocessor *preprocessor) {
    device_free(preprocessor->device, preprocessor->fill_memory);
    device_free(preprocessor->device, preprocessor->resize_memory);
}

bool preprocessor_allow_masks(Preprocessor *preprocessor, Error *error) {
    if (!preprocessor->fill_memory)
        preprocessor->fill_memory =
            device_allocate_arena(preprocessor->device, lay_out_fill, preprocessor, error);
    return preprocessor->fill_memory != NULL;
}

Frame preprocessor_apply(const Preprocessor *preprocessor, const Frame *frame,
                         const uint8_t *mask) {
    const int width = (int)preprocessor->to.width, height = (int)preprocessor->to.height;
    Frame result = *frame;
    if (mask) {
        frame_fill(preprocessor->device,
                   &(FrameFillJob){result, mask, &preprocessor->pyramid, preprocessor->filled});
        result = (Frame){preprocessor->filled, frame->width, frame->height, true};
    }
    if (preprocessor->resized) {
        frame_resize(preprocessor->device, &(FrameResizeJob){result, preprocessor->between,
                                                             preprocessor->resized, width, height});
        result = (Frame){preprocessor->resized, width, height, true};
    }
    return result;
}
