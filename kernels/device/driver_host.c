// The CPU as a device: work runs at once, in host memory.
#include "common/base/host.h"
#include "common/base/memory.h"
#include "kernels/device/driver.h"

#include <malloc.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

typedef struct {
    Device device;
    double clock_start;
} HostDevice;

static void host_close(Device *device) {
    thread_pool_destroy(device->pool);
    free(device);
}

// What all CPU devices hold. A plan makes several allocations before it fills the first.
static atomic_size_t bytes_held;

// The system counts memory as used only once it is filled.
static size_t bytes_unfilled(void) {
    const size_t held = bytes_held, filled = held > 0 ? host_resident_memory() : 0;
    return held > filled ? held - filled : 0;
}

static void *host_allocate(Device *device, size_t bytes, Error *error) {
    (void)device;
    if (!memory_check_room(bytes > SIZE_MAX / 2 ? bytes : bytes + bytes_unfilled(), error))
        return NULL;
    const bool huge = bytes >= 4 * HUGE_PAGE_BYTES;
    void *memory = NULL;
    if (posix_memalign(&memory, huge ? HUGE_PAGE_BYTES : ARENA_ALIGNMENT, bytes) != 0) {
        memory_exhausted(bytes, error);
        return NULL;
    }
    if (huge)
        (void)madvise(memory, bytes, MADV_HUGEPAGE); // only a hint: fewer faults and TLB misses
    bytes_held += malloc_usable_size(memory);
    return memory;
}

static void host_free(Device *device, void *memory) {
    (void)device;
    bytes_held -= malloc_usable_size(memory);
    free(memory);
}

static size_t host_memory_left(Device *device) {
    (void)device;
    return host_free_memory();
}

static void host_copy(Device *device, void *to, const void *from, size_t bytes) {
    (void)device;
    memcpy(to, from, bytes);
}

static void host_fill(Device *device, void *to, uint8_t byte, size_t bytes) {
    (void)device;
    memset(to, byte, bytes);
}

static bool host_wait(Device *device, Error *error) {
    (void)device;
    (void)error;
    return true;
}

static void host_replay(Device *device, Recording **recording, DeviceWork work, void *context) {
    (void)device;
    (void)recording;
    work(context);
}

static void host_start_clock(Device *device) {
    ((HostDevice *)device)->clock_start = host_time_ms();
}

static double host_stop_clock(Device *device) {
    return host_time_ms() - ((HostDevice *)device)->clock_start;
}

static const DeviceDriver HOST_DRIVER = {
    .close = host_close,
    .allocate = host_allocate,
    .free = host_free,
    .free_memory = host_memory_left,
    .copy = host_copy,
    .fill = host_fill,
    .wait = host_wait,
    .replay = host_replay,
    .start_clock = host_start_clock,
    .stop_clock = host_stop_clock,
};

Backend device_best_cpu_backend(void) {
#if HAVE_AVX2
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
        __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt"))
        return BACKEND_AVX2;
#endif
    return BACKEND_BASELINE;
}

Device *device_open_cpu(Backend backend, size_t threads, Error *error) {
    if (backend > device_best_cpu_backend()) {
        error_format(error, "this CPU lacks AVX2");
        return NULL;
    }
    HostDevice *host = memory_allocate(1, sizeof *host, error);
    if (!host)
        return NULL;
    Device *device = &host->device;
    device->backend = backend;
    device->driver = &HOST_DRIVER;
    device->pool = thread_pool_create(threads, error);
    if (!device->pool) {
        free(host);
        return NULL;
    }
    (void)snprintf(device->name, sizeof device->name, "cpu (%s, %zu thread%s)",
                   backend == BACKEND_AVX2 ? "AVX2" : "baseline", threads, threads == 1 ? "" : "s");
    return device;
}
