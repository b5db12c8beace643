// One GPU as a device: a stream, and graphs as recordings.
#include "common/base/memory.h"
#include "kernels/device/driver.h"
#include "kernels/device/launch.cuh"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

namespace {

constexpr int FIRST_ARCH_TO_START_EARLY = 90;

// Freeing and unpinning wait for all streams of the GPU, which a stream that another thread is
// capturing does not allow.
pthread_mutex_t capture_lock = PTHREAD_MUTEX_INITIALIZER;

// A process uses one GPU. Any thread may unpin memory, and has to pick that GPU first.
int gpu_ordinal;

// Loading it shows whether the binary has code for this GPU.
__global__ void probe() {}

void cuda_close(Device *device) {
    CudaDevice *cuda = cuda_device(device);
    const cudaEvent_t events[] = {cuda->clock_start, cuda->clock_stop, cuda->alarm};
    for (cudaEvent_t event : events)
        if (event)
            cuda_check(device, cudaEventDestroy(event));
    if (cuda->stream)
        cuda_check(device, cudaStreamDestroy(cuda->stream));
    free(cuda);
}

size_t cuda_free_memory(Device *device) {
    size_t free_bytes = 0, total_bytes = 0;
    cuda_check(device, cudaMemGetInfo(&free_bytes, &total_bytes));
    return free_bytes;
}

void *cuda_allocate(Device *device, size_t bytes, Error *error) {
    void *memory = nullptr;
    const cudaError_t status = cudaMalloc(&memory, bytes);
    if (status == cudaErrorMemoryAllocation) {
        error_format(error, "out of GPU memory (%zu MiB needed, %zu free)",
                     memory_in_mebibytes(bytes), cuda_free_memory(device) / MEBIBYTE);
        error->kind = ERROR_MEMORY;
    } else if (status != cudaSuccess) {
        error_format(error, "CUDA: %s", cudaGetErrorString(status));
    }
    return status == cudaSuccess ? memory : nullptr;
}

void cuda_free(Device *device, void *memory) {
    pthread_mutex_lock(&capture_lock);
    cuda_check(device, cudaFree(memory));
    pthread_mutex_unlock(&capture_lock);
}

// Registering is ten times as fast as cudaMallocHost(). It takes whole pages, so none is shared.
void *cuda_allocate_pinned(size_t bytes) {
    const size_t page =
        bytes >= HUGE_PAGE_BYTES ? HUGE_PAGE_BYTES : static_cast<size_t>(sysconf(_SC_PAGESIZE));
    bytes = (bytes + page - 1) / page * page;
    void *memory = nullptr;
    if (posix_memalign(&memory, page, bytes) != 0)
        return nullptr;
    if (page == HUGE_PAGE_BYTES)
        (void)madvise(memory, bytes, MADV_HUGEPAGE); // only a hint: fewer pages to pin
    if (cudaHostRegister(memory, bytes, cudaHostRegisterDefault) == cudaSuccess)
        return memory;
    free(memory);
    return nullptr;
}

// Memory that is still registered must not be used again, so it is kept.
void cuda_free_pinned(void *memory) {
    pthread_mutex_lock(&capture_lock);
    const bool unpinned =
        cudaSetDevice(gpu_ordinal) == cudaSuccess && cudaHostUnregister(memory) == cudaSuccess;
    pthread_mutex_unlock(&capture_lock);
    if (unpinned)
        free(memory);
}

void cuda_copy(Device *device, void *to, const void *from, size_t bytes) {
    cuda_check(device,
               cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, cuda_device(device)->stream));
}

void cuda_fill(Device *device, void *to, uint8_t byte, size_t bytes) {
    cuda_check(device, cudaMemsetAsync(to, byte, bytes, cuda_device(device)->stream));
}

bool cuda_wait(Device *device, Error *error) {
    CudaDevice *cuda = cuda_device(device);
    if (device->sleeps && cuda_check(device, cudaEventRecord(cuda->alarm, cuda->stream)))
        cuda_check(device, cudaEventSynchronize(cuda->alarm));
    else
        cuda_check(device, cudaStreamSynchronize(cuda->stream));
    const cudaError_t failure = cuda->failure;
    cuda->failure = cudaSuccess;
    return failure == cudaSuccess || error_set(error, "CUDA: %s", cudaGetErrorString(failure));
}

cudaGraphExec_t capture(Device *device, DeviceWork work, void *context) {
    CudaDevice *cuda = cuda_device(device);
    if (!cuda_check(device, cudaStreamBeginCapture(cuda->stream, cudaStreamCaptureModeThreadLocal)))
        return nullptr;
    work(context);
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    if (!cuda_check(device, cudaStreamEndCapture(cuda->stream, &graph)))
        return nullptr;
    // A graph that lacks a failed launch must not be replayed as if it were whole.
    if (cuda->failure == cudaSuccess)
        cuda_check(device, cudaGraphInstantiateWithFlags(&executable, graph, 0));
    cuda_check(device, cudaGraphDestroy(graph));
    return executable;
}

void cuda_replay(Device *device, Recording **recording, DeviceWork work, void *context) {
    if (!*recording) {
        pthread_mutex_lock(&capture_lock);
        *recording = reinterpret_cast<Recording *>(capture(device, work, context));
        pthread_mutex_unlock(&capture_lock);
    }
    if (*recording)
        cuda_check(device, cudaGraphLaunch(reinterpret_cast<cudaGraphExec_t>(*recording),
                                           cuda_device(device)->stream));
}

void cuda_forget(Device *device, Recording *recording) {
    cuda_check(device, cudaGraphExecDestroy(reinterpret_cast<cudaGraphExec_t>(recording)));
}

void cuda_start_clock(Device *device) {
    const CudaDevice *cuda = cuda_device(device);
    cuda_check(device, cudaEventRecord(cuda->clock_start, cuda->stream));
}

double cuda_stop_clock(Device *device) {
    const CudaDevice *cuda = cuda_device(device);
    float milliseconds = 0;
    cuda_check(device, cudaEventRecord(cuda->clock_stop, cuda->stream));
    cuda_check(device, cudaEventSynchronize(cuda->clock_stop));
    cuda_check(device, cudaEventElapsedTime(&milliseconds, cuda->clock_start, cuda->clock_stop));
    return milliseconds;
}

const DeviceDriver CUDA_DRIVER = {
    cuda_close,       cuda_allocate,    cuda_free,   cuda_allocate_pinned,
    cuda_free_pinned, cuda_free_memory, cuda_copy,   cuda_fill,
    cuda_wait,        cuda_replay,      cuda_forget, cuda_start_clock,
    cuda_stop_clock};

// CUDA says "driver version is insufficient" also where there is no driver at all.
bool explain_no_devices(cudaError_t status, bool *gpu_present, Error *error) {
    int driver = 0;
    if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
        *gpu_present = access("/dev/nvidiactl", F_OK) == 0;
        return error_set(error, "no usable GPU: the NVIDIA driver is not installed");
    }
    *gpu_present = status != cudaErrorNoDevice;
    if (status == cudaErrorInsufficientDriver)
        return error_set(error,
                         "no usable GPU: the driver supports CUDA %d.%d, this build needs %d",
                         driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
    return error_set(error, "no usable GPU: %s", cudaGetErrorString(status));
}

bool list_devices(int ordinal, int count, Error *error) {
    error_format(error, "there is no cuda:%d; this machine has", ordinal);
    for (int i = 0; i < count; i++) {
        cudaDeviceProp properties;
        const bool named = cudaGetDeviceProperties(&properties, i) == cudaSuccess;
        const Error so_far = *error;
        error_format(error, "%s%s cuda:%d (%s)", so_far.text, i > 0 ? "," : "", i,
                     named ? properties.name : "unknown");
    }
    return false;
}

bool check_ordinal(int ordinal, bool *gpu_present, Error *error) {
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status != cudaSuccess)
        return explain_no_devices(status, gpu_present, error);
    *gpu_present = count > 0;
    return ordinal < count || list_devices(ordinal, count, error);
}

bool start(Device *device, int ordinal) {
    CudaDevice *cuda = cuda_device(device);
    cudaDeviceProp properties;
    cudaFuncAttributes attributes;
    (void)snprintf(device->name, sizeof device->name, "cuda:%d", ordinal);
    if (!cuda_check(device, cudaGetDeviceProperties(&properties, ordinal)))
        return false;
    (void)snprintf(device->name, sizeof device->name, "cuda:%d (%s)", ordinal, properties.name);
    pthread_mutex_lock(&capture_lock);
    gpu_ordinal = ordinal;
    pthread_mutex_unlock(&capture_lock);
    cuda->multiprocessors = properties.multiProcessorCount;
    if (!cuda_check(device, cudaSetDevice(ordinal)) ||
        !cuda_check(device, cudaFuncGetAttributes(&attributes, probe)))
        return false;
    // Code for an older GPU, compiled at start-up for this one, would not wait.
    cuda->starts_early = attributes.ptxVersion >= FIRST_ARCH_TO_START_EARLY;
    return cuda_check(device, cudaStreamCreateWithFlags(&cuda->stream, cudaStreamNonBlocking)) &&
           cuda_check(device, cudaEventCreate(&cuda->clock_start)) &&
           cuda_check(device, cudaEventCreate(&cuda->clock_stop)) &&
           cuda_check(device, cudaEventCreateWithFlags(&cuda->alarm, cudaEventBlockingSync |
                                                                         cudaEventDisableTiming));
}

} // namespace

Device *device_open_cuda(int ordinal, bool *gpu_present, Error *error) {
    if (!check_ordinal(ordinal, gpu_present, error))
        return nullptr;
    auto *cuda = static_cast<CudaDevice *>(memory_allocate(1, sizeof(CudaDevice), error));
    if (!cuda)
        return nullptr;
    Device *device = &cuda->device;
    device->backend = BACKEND_CUDA;
    device->driver = &CUDA_DRIVER;
    if (start(device, ordinal))
        return device;
    error_format(error, "%s cannot be used: %s", device->name, cudaGetErrorString(cuda->failure));
    cuda_close(device);
    return nullptr;
}
