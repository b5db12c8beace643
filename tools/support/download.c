#include "tools/support/download.h"

#include "common/base/memory.h"

// Pinned memory cannot be swapped out, and small copies gain little from it.
enum { LEAST_PINNED = 256 * 1024, MOST_PINNED = 256 * MEBIBYTE };

// A GPU writes straight into pinned memory, several times as fast and with no help from the CPU.
// The image keeps it for later items. Where none can be had, ordinary memory does.
static void pin_storage(Device *device, Image *image, size_t bytes) {
    if (bytes < LEAST_PINNED || bytes > MOST_PINNED || (image->release && bytes <= image->capacity))
        return;
    void (*release)(void *data) = NULL;
    void *data = device_allocate_pinned(device, bytes, &release);
    if (!data)
        return;
    image_free(image);
    *image = (Image){.data = data, .capacity = bytes, .release = release};
}

bool download_image(Device *device, const void *from, Image shape, Image *image, Error *error) {
    pin_storage(device, image, image_byte_count(&shape));
    if (!image_reshape(image, shape.width, shape.height, shape.channels, shape.type, error))
        return false;
    device_download(device, image->data, from, image_byte_count(image));
    return true;
}
