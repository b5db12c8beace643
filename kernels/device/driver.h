// What a back end supplies to device.c. Its device struct starts with a Device.
#pragma once

#include "common/base/memory.h"
#include "kernels/device/device.h"

static const size_t HUGE_PAGE_BYTES = (size_t)2 * MEBIBYTE;

typedef struct DeviceDriver {
    void (*close)(Device *device);
    void *(*allocate)(Device *device, size_t bytes, Error *error);
    void (*free)(Device *device, void *memory);
    void *(*allocate_pinned)(size_t bytes); // these two are optional
    void (*free_pinned)(void *memory);
    size_t (*free_memory)(Device *device);
    void (*copy)(Device *device, void *to, const void *from, size_t bytes); // in any direction
    void (*fill)(Device *device, void *to, uint8_t byte, size_t bytes);
    bool (*wait)(Device *device, Error *error);
    void (*replay)(Device *device, Recording **recording, DeviceWork work, void *context);
    void (*forget)(Device *device, Recording *recording);
    void (*start_clock)(Device *device);
    double (*stop_clock)(Device *device);
} DeviceDriver;
