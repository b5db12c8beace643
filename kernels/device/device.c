#include "kernels/device/driver.h"

#include <string.h>

#if !HAVE_CUDA
Device *device_open_cuda(int ordinal, bool *gpu_present, Error *error) {
    (void)ordinal;
    *gpu_present = false;
    error_format(error, "this build has no CUDA back end");
    return NULL;
}
#endif

void device_close(Device *device) {
    if (device)
        device->driver->close(device);
}

void *device_allocate(Device *device, size_t bytes, Error *error) {
    device->bytes_allocated += bytes;
    return device->driver->allocate(device, bytes > 0 ? bytes : 1, error);
}

void *device_allocate_pinned(Device *device, size_t bytes, void (**release)(void *memory)) {
    *release = device->driver->free_pinned;
    return device->driver->allocate_pinned ? device->driver->allocate_pinned(bytes) : NULL;
}

void device_free(Device *device, void *memory) {
    if (memory)
        device->driver->free(device, memory);
}

size_t device_free_memory(Device *device) {
    return device->driver->free_memory(device);
}

void *device_allocate_arena(Device *device, void (*lay_out)(void *plan, Arena *arena), void *plan,
                            Error *error) {
    Arena arena = {0};
    lay_out(plan, &arena);
    arena = (Arena){.base = device_allocate(device, arena.used, error)};
    if (arena.base)
        lay_out(plan, &arena);
    return arena.base;
}

void device_copy(Device *device, void *to, const void *from, size_t bytes) {
    if (bytes > 0)
        device->driver->copy(device, to, from, bytes);
}

void device_upload(Device *device, void *to, const void *from, size_t bytes) {
    device_copy(device, to, from, bytes);
}

void device_download(Device *device, void *to, const void *from, size_t bytes) {
    device_copy(device, to, from, bytes);
}

void device_fill(Device *device, void *to, uint8_t byte, size_t bytes) {
    if (bytes > 0)
        device->driver->fill(device, to, byte, bytes);
}

bool device_wait(Device *device, Error *error) {
    return device->driver->wait(device, error);
}

// A wait reports a failure once, so only a lasting one shows twice.
bool device_recover(Device *device) {
    Error error;
    for (int attempt = 0; attempt < 2; attempt++)
        if (device_wait(device, &error))
            return true;
    return false;
}

void device_replay(Device *device, Recording **recording, DeviceWork work, void *context) {
    device->driver->replay(device, recording, work, context);
}

void device_forget(Device *device, Recording **recording) {
    if (*recording)
        device->driver->forget(device, *recording);
    *recording = NULL;
}

void device_start_clock(Device *device) {
    device->driver->start_clock(device);
}

double device_stop_clock(Device *device) {
    return device->driver->stop_clock(device);
}

void device_begin_stage(Device *device) {
    if (device->profile)
        device_start_clock(device);
}

void device_end_stage(Device *device, const char *name) {
    Profile *profile = device->profile;
    if (!profile)
        return;
    const double milliseconds = device_stop_clock(device);
    size_t i = 0;
    while (i < profile->count && strcmp(profile->stages[i].name, name) != 0)
        i++;
    if (i == DEVICE_MAX_STAGES)
        return;
    if (i == profile->count)
        profile->stages[profile->count++] = (StageTime){.name = name};
    profile->stages[i].calls++;
    profile->stages[i].milliseconds += milliseconds;
}
