// How a .cu file queues its kernels. There is no <<<>>>, so the tests can compile the same source
// for the CPU.
#pragma once

#include "kernels/device/device.h"

#include <cuda_runtime.h>

constexpr int WARP_SIZE = 32;
constexpr unsigned ALL_LANES = 0xffffffffu;

struct CudaDevice {
    Device device;
    cudaStream_t stream;
    cudaEvent_t clock_start, clock_stop, alarm; // the last wakes a sleeping wait
    cudaError_t failure;                        // the first since the last device_wait()
    int multiprocessors;
    bool starts_early; // the GPU and the kernels' code both know await_earlier_kernels()
};

inline CudaDevice *cuda_device(Device *device) {
    return reinterpret_cast<CudaDevice *>(device);
}

// Keeps a failure for device_wait() to report.
inline bool cuda_check(Device *device, cudaError_t status) {
    if (cuda_device(device)->failure == cudaSuccess)
        cuda_device(device)->failure = status;
    return status == cudaSuccess;
}

struct LaunchShape {
    dim3 grid, block;
    size_t shared_bytes = 0; // behind dynamic_shared()
};

// Enough blocks for one thread per element of a width x height array.
inline LaunchShape cover(size_t width, size_t height, dim3 block) {
    return {dim3(static_cast<unsigned>((width + block.x - 1) / block.x),
                 static_cast<unsigned>((height + block.y - 1) / block.y)),
            block};
}

// The usual shape for a thread per pixel: a warp to a row of the block.
constexpr int PIXEL_BLOCK_ROWS = 8;

inline LaunchShape cover_pixels(size_t width, size_t height) {
    return cover(width, height, dim3(WARP_SIZE, PIXEL_BLOCK_ROWS));
}

template <typename... Parameters, typename... Arguments>
void launch_kernel(Device *device, bool early, void (*kernel)(Parameters...), LaunchShape shape,
                   const Arguments &...arguments) {
    constexpr size_t DEFAULT_SHARED_LIMIT = size_t{48} * 1024;
    if (shape.grid.x == 0 || shape.grid.y == 0 || shape.grid.z == 0)
        return;
    if (shape.shared_bytes > DEFAULT_SHARED_LIMIT)
        cuda_check(device, cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                                static_cast<int>(shape.shared_bytes)));
    cudaLaunchAttribute overlap = {};
    overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    overlap.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config = {};
    config.gridDim = shape.grid;
    config.blockDim = shape.block;
    config.dynamicSmemBytes = shape.shared_bytes;
    config.stream = cuda_device(device)->stream;
    config.attrs = &overlap;
    config.numAttrs = early && cuda_device(device)->starts_early ? 1 : 0;
    cuda_check(device, cudaLaunchKernelEx(&config, kernel, arguments...));
}

// An empty grid queues nothing.
template <typename... Parameters, typename... Arguments>
void launch(Device *device, void (*kernel)(Parameters...), LaunchShape shape,
            const Arguments &...arguments) {
    launch_kernel(device, false, kernel, shape, arguments...);
}

// Lets the kernel start as the one before winds down, which shortens the gap between short ones.
// Every thread must call await_earlier_kernels() before it touches device memory or returns.
template <typename... Parameters, typename... Arguments>
void launch_early(Device *device, void (*kernel)(Parameters...), LaunchShape shape,
                  const Arguments &...arguments) {
    launch_kernel(device, true, kernel, shape, arguments...);
}

// The compiler may move __ldg() and loads through `const __restrict__` pointers ahead of this, so
// an early kernel has neither.
__device__ __forceinline__ void await_earlier_kernels() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

__device__ __forceinline__ void prefetch_to_l2([[maybe_unused]] const void *line) {
#ifdef __CUDA_ARCH__
    asm volatile("prefetch.global.L2 [%0];" ::"l"(line));
#endif
}

template <typename T>
__device__ __forceinline__ T *dynamic_shared() {
#ifdef CUDA_SHIM
    return static_cast<T *>(shim::dynamic_shared_memory);
#else
    extern __shared__ __align__(16) unsigned char dynamic_shared_bytes[];
    return reinterpret_cast<T *>(dynamic_shared_bytes);
#endif
}

// Numbers a one-dimensional grid backwards, so that what is numbered last starts first.
__device__ __forceinline__ int block_from_end() {
    return static_cast<int>(gridDim.x - 1 - blockIdx.x);
}

// This thread's place in the whole grid.
__device__ __forceinline__ int thread_x() {
    return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
}

__device__ __forceinline__ int thread_y() {
    return static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
}
