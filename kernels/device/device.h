// Where an algorithm runs: the CPU's threads or one stream of a GPU. A device is for one thread at
// a time, and several may share a GPU. Work is queued in order. The first failure is kept, and
// device_wait() reports it.
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"
#include "common/base/thread_pool.h"

BEGIN_C_API

typedef enum {
    BACKEND_BASELINE, // the CPU's plain instruction set, such as SSE2 or NEON
    BACKEND_AVX2,
    BACKEND_CUDA,
} Backend;

typedef struct Device Device;

// Calls that queue work without waiting for it or reading its results.
typedef void (*DeviceWork)(void *context);

enum { DEVICE_NAME_SIZE = 320, DEVICE_MAX_STAGES = 32 };

typedef struct {
    const char *name;
    size_t calls;
    double milliseconds;
} StageTime;

typedef struct {
    StageTime stages[DEVICE_MAX_STAGES];
    size_t count;
} Profile;

struct Device {
    Backend backend;
    char name[DEVICE_NAME_SIZE];
    ThreadPool *pool; // CPU only
    Profile *profile; // while set, each stage is waited for and timed; not while recording
    bool sleeps; // in device_wait(), which then leaves its core to others but ends a little later
    size_t bytes_allocated; // so far, freed or not
    const struct DeviceDriver *driver;
};

// The best instruction set that this CPU has.
Backend device_best_cpu_backend(void);

Device *device_open_cpu(Backend backend, size_t threads, Error *error) MUST_CHECK;

// On failure `*gpu_present` tells a GPU that cannot be used from a machine that has none.
Device *device_open_cuda(int ordinal, bool *gpu_present, Error *error) MUST_CHECK;

void device_close(Device *device);

static inline bool device_is_gpu(const Device *device) {
    return device->backend == BACKEND_CUDA;
}

// How many sets of scratch memory a CPU stage needs; 0 on a GPU.
static inline size_t device_worker_count(const Device *device) {
    return device->pool ? thread_pool_size(device->pool) : 0;
}

// Unset memory, aligned to ARENA_ALIGNMENT.
void *device_allocate(Device *device, size_t bytes, Error *error) MUST_CHECK;
void device_free(Device *device, void *memory);
size_t device_free_memory(Device *device);

// Host memory that a GPU copies to by itself, or NULL where the device has no use for it or none
// can be had. `*release` frees it, also once the device is closed.
void *device_allocate_pinned(Device *device, size_t bytes, void (**release)(void *memory));

// Measures `lay_out`, allocates, and runs it again to hand out the arrays. Returns what to free.
void *device_allocate_arena(Device *device, void (*lay_out)(void *plan, Arena *arena), void *plan,
                            Error *error) MUST_CHECK;

// Host memory must stay untouched until device_wait(). Transfers are not for recordings.
void device_upload(Device *device, void *to, const void *from, size_t bytes);
void device_download(Device *device, void *to, const void *from, size_t bytes);

void device_copy(Device *device, void *to, const void *from, size_t bytes);
void device_fill(Device *device, void *to, uint8_t byte, size_t bytes);

bool device_wait(Device *device, Error *error) MUST_CHECK;

// After a failure: waits for what is queued, and tells whether the device can still be used.
bool device_recover(Device *device);

// Queues `work`. A GPU captures it as a graph when `*recording` is NULL and from then on replays
// that, so every pointer and value that it passes to a kernel must stay the same.
typedef struct Recording Recording;
void device_replay(Device *device, Recording **recording, DeviceWork work, void *context);
void device_forget(Device *device, Recording **recording);

// Times the work queued between the two calls; the second waits for it. They do not nest.
void device_start_clock(Device *device);
double device_stop_clock(Device *device);

// Used by the dispatch in stage.h.
void device_begin_stage(Device *device);
void device_end_stage(Device *device, const char *name);

END_C_API
