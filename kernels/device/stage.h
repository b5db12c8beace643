// A stage is one step of an algorithm: `void name(Device *, const Job *)`. It has a body per back
// end, and the declaration below picks the device's.
//
//   in NAME_stages.h:   DECLARE_STAGE(NAME_blur, BlurJob)
//   in NAME_blur_cpu.c: void CPU_STAGE(NAME_blur)(Device *device, const BlurJob *job) {...}
//   in NAME_blur.cu:    void NAME_blur_cuda(Device *device, const BlurJob *job) {...}
//
// Each *_cpu.c file is compiled once per instruction set, so what else it exports needs
// CPU_STAGE() too. Where the back ends fuse their steps differently, a stage may belong to one.
#pragma once

#include "kernels/device/device.h"

#ifdef __AVX2__
#define CPU_STAGE(name) name##_avx2
#else
#define CPU_STAGE(name) name##_baseline
#endif

#if HAVE_AVX2
#define STAGE_ON_CPU(name) (device->backend == BACKEND_AVX2 ? name##_avx2 : name##_baseline)
#else
#define STAGE_ON_CPU(name) name##_baseline
#endif

#if HAVE_CUDA
#define STAGE_ON_CUDA(name) name##_cuda
#else
#define STAGE_ON_CUDA(name) name##_absent
#endif

#define DECLARE_STAGE_WITH(name, Job, choice)                                                      \
    BEGIN_C_API                                                                                    \
    void name##_baseline(Device *device, const Job *job);                                          \
    void name##_avx2(Device *device, const Job *job);                                              \
    void name##_cuda(Device *device, const Job *job);                                              \
    static inline void name##_absent(Device *device, const Job *job) {                             \
        (void)device;                                                                              \
        (void)job;                                                                                 \
    }                                                                                              \
    static inline void name(Device *device, const Job *job) {                                      \
        device_begin_stage(device);                                                                \
        (choice)(device, job);                                                                     \
        device_end_stage(device, #name);                                                           \
    }                                                                                              \
    END_C_API

#define DECLARE_STAGE(name, Job)                                                                   \
    DECLARE_STAGE_WITH(name, Job, device_is_gpu(device) ? STAGE_ON_CUDA(name) : STAGE_ON_CPU(name))
#define DECLARE_CPU_STAGE(name, Job) DECLARE_STAGE_WITH(name, Job, STAGE_ON_CPU(name))
#define DECLARE_CUDA_STAGE(name, Job) DECLARE_STAGE_WITH(name, Job, STAGE_ON_CUDA(name))
