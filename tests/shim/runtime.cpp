// The runtime calls that the device layer makes. Work runs at once, unless a graph is capturing.
#include "common/base/host.h"
#include "tests/shim/cuda_runtime.h"

#include <atomic>
#include <mutex>
#include <vector>

struct ShimGraph {
    std::vector<std::function<void()>> nodes;
};

struct ShimStream {
    ShimGraph *capturing = nullptr;
};

namespace {

constexpr size_t MEMORY_BYTES = size_t{4} << 30, SHARED_BYTES = size_t{64} << 10;

cudaError_t queue(cudaStream_t stream, const std::function<void()> &work) {
    if (stream->capturing)
        stream->capturing->nodes.push_back(work);
    else
        work();
    return cudaSuccess;
}

} // namespace

cudaError_t shim::launch(const cudaLaunchConfig_t &config, const std::function<void()> &kernel) {
    const dim3 grid = config.gridDim, block = config.blockDim;
    const size_t threads = size_t{block.x} * block.y * block.z, shared = config.dynamicSmemBytes;
    if (threads == 0 || threads > 1024 || grid.y > 65535 || grid.z > 65535 || shared > SHARED_BYTES)
        return cudaErrorInvalidConfiguration;
    return queue(config.stream, [=] {
        static std::mutex one_grid_at_a_time;
        const std::lock_guard<std::mutex> guard(one_grid_at_a_time);
        run_grid(grid, block, shared, kernel);
    });
}

const char *cudaGetErrorString(cudaError_t status) {
    return status == cudaErrorInvalidConfiguration ? "invalid configuration argument" : "failure";
}

cudaError_t cudaDriverGetVersion(int *version) {
    *version = CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count) {
    *count = 1;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int) {
    *properties = {"CUDA shim", 4};
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int) {
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes) {
    *free_bytes = *total_bytes = MEMORY_BYTES;
    return cudaSuccess;
}

// SHIM_FAILING_ALLOCATION=N fails the Nth allocation, and N+ all from the Nth on.
static bool is_told_to_fail() {
    static std::atomic<long> count;
    const char *text = getenv("SHIM_FAILING_ALLOCATION");
    char *end = nullptr;
    const long failing = text ? strtol(text, &end, 10) : 0, number = ++count;
    return text && (*end == '+' ? number >= failing : number == failing);
}

cudaError_t cudaMalloc(void **memory, size_t bytes) {
    if (is_told_to_fail() || bytes > MEMORY_BYTES || posix_memalign(memory, 256, bytes) != 0)
        return cudaErrorMemoryAllocation;
    memset(*memory, 0xff, bytes); // NaN, so that reading unset memory shows
    return cudaSuccess;
}

cudaError_t cudaFree(void *memory) {
    free(memory);
    return cudaSuccess;
}

cudaError_t cudaHostRegister(void *, size_t, unsigned) {
    return cudaSuccess;
}

cudaError_t cudaHostUnregister(void *) {
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, int, cudaStream_t stream) {
    return queue(stream, [=] { memcpy(to, from, bytes); });
}

cudaError_t cudaMemsetAsync(void *to, int byte, size_t bytes, cudaStream_t stream) {
    return queue(stream, [=] { memset(to, byte, bytes); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned) {
    *stream = new ShimStream;
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    delete stream;
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    if (stream->capturing)
        shim::fail("a recording waits for the device");
    return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, int) {
    stream->capturing = new ShimGraph;
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph) {
    *graph = stream->capturing;
    stream->capturing = nullptr;
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *executable, cudaGraph_t graph, int) {
    *executable = new ShimGraph(*graph);
    return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
    for (const auto &node : executable->nodes)
        queue(stream, node);
    return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    delete graph;
    return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
    return cudaGraphDestroy(executable);
}

cudaError_t cudaEventCreate(cudaEvent_t *event) {
    *event = new double();
    return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned) {
    return cudaEventCreate(event);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    delete event;
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    return queue(stream, [=] { *event = host_time_ms(); });
}

cudaError_t cudaEventSynchronize(cudaEvent_t) {
    return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t stop) {
    *milliseconds = float(*stop - *start);
    return cudaSuccess;
}
