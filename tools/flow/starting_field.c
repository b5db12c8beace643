// Each component goes through the stages that a masked frame does, with unknown vectors as the
// mask.
#include "tools/flow/starting_field.h"

#include "common/base/memory.h"
#include "tools/flow/preprocess.h"

#include <stdlib.h>

typedef struct {
    Preprocessor preprocessor;
    float *plane, *plane_on_device; // one component; `plane` has room for either size
    uint8_t *known_on_device;
    float *components; // the result: u and v by turns
} Work;

static bool start_preprocessor(Work *work, Device *device, const Image *field, PictureSize size,
                               Error *error) {
    const size_t count = field->width * field->height;
    const float *components = field->data;
    uint8_t *known = memory_allocate(count, sizeof *known, error);
    if (!known)
        return false;
    for (size_t i = 0; i < count; i++)
        known[i] = isfinite(components[2 * i]) && isfinite(components[2 * i + 1]);
    work->known_on_device = device_allocate(device, count, error);
    if (work->known_on_device)
        device_upload(device, work->known_on_device, known, count);
    const bool started =
        work->known_on_device && device_wait(device, error) &&
        preprocessor_start(&work->preprocessor, device, picture_size_of(field), size, error) &&
        preprocessor_allow_masks(&work->preprocessor, error);
    free(known);
    return started;
}

// No motion is longer than the picture, and the methods need not expect any.
static bool carry_component(const Work *work, const Image *field, size_t axis, Error *error) {
    const Preprocessor *preprocessor = &work->preprocessor;
    const PictureSize from = preprocessor->from, to = preprocessor->to;
    const float side = (float)(axis == 0 ? from.width : from.height);
    const float gain = (float)(axis == 0 ? to.width : to.height) / side;
    const float *given = field->data;
    for (size_t i = 0; i < picture_pixels(from); i++)
        work->plane[i] = fminf(fmaxf(given[2 * i + axis], -side), side);
    device_upload(preprocessor->device, work->plane_on_device, work->plane,
                  picture_pixels(from) * sizeof(float));
    const Frame carried = preprocessor_apply(
        preprocessor, &(Frame){work->plane_on_device, (int)from.width, (int)from.height, true},
        work->known_on_device);
    device_download(preprocessor->device, work->plane, carried.samples,
                    picture_pixels(to) * sizeof(float));
    if (!device_wait(preprocessor->device, error))
        return false;
    for (size_t i = 0; i < picture_pixels(to); i++)
        work->components[2 * i + axis] = gain * work->plane[i];
    return true;
}

static bool upload(const Work *work, FlowVector *field, Error *error) {
    device_upload(work->preprocessor.device, field, work->components,
                  picture_pixels(work->preprocessor.to) * sizeof *field);
    return device_wait(work->preprocessor.device, error);
}

bool starting_field_upload(Device *device, const Image *field, PictureSize size,
                           FlowVector *forward, FlowVector *backward, Error *error) {
    const size_t given = field->width * field->height, wanted = picture_pixels(size);
    Work work = {.preprocessor.device = device};
    work.plane = memory_allocate(given > wanted ? given : wanted, sizeof(float), error);
    work.components = work.plane ? memory_allocate(wanted, sizeof *forward, error) : NULL;
    if (work.components)
        work.plane_on_device = device_allocate(device, given * sizeof(float), error);
    bool ok = work.plane_on_device && start_preprocessor(&work, device, field, size, error) &&
              carry_component(&work, field, 0, error) && carry_component(&work, field, 1, error) &&
              upload(&work, forward, error);
    if (ok && backward) {
        for (size_t i = 0; i < 2 * wanted; i++)
            work.components[i] = -work.components[i];
        ok = upload(&work, backward, error);
    }
    preprocessor_free(&work.preprocessor);
    device_free(device, work.plane_on_device);
    device_free(device, work.known_on_device);
    free(work.components);
    free(work.plane);
    return ok;
}
