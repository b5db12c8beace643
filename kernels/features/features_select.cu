// A merge sort of all levels at once (blockIdx.y), whose cost does not depend on the keys' values.
// Blocks sort runs of 512 keys; each later pass merges eight runs, a key finding its place by
// binary search in the other seven, and drops what lies beyond the count. Only the device knows the
// lists' lengths, so the passes are those that a full list would need.
#include "kernels/device/launch.cuh"
#include "kernels/features/ranking_math.h"

namespace {

constexpr int THREADS = 256, FIRST_RUN = 2 * THREADS, WAYS = 8;

// Sorted keys, of which those above `bound` are to be counted.
struct Search {
    const CornerKey *keys;
    uint32_t length;
    CornerKey bound;
};

// The searches go in step, so that their loads overlap.
__device__ __forceinline__ uint32_t count_above(const Search (&searches)[WAYS]) {
    uint32_t counts[WAYS] = {}, longest = 1, total = 0;
    for (const Search &search : searches)
        longest = max(longest, search.length);
    for (uint32_t step = 0x80000000u >> __clz(longest); step > 0; step /= 2) {
        CornerKey probes[WAYS];
        for (int i = 0; i < WAYS; i++)
            probes[i] =
                counts[i] + step <= searches[i].length ? searches[i].keys[counts[i] + step - 1] : 0;
        for (int i = 0; i < WAYS; i++)
            counts[i] += probes[i] > searches[i].bound ? step : 0;
    }
    for (const uint32_t count : counts)
        total += count;
    return total;
}

// Batcher's bitonic network, greatest first.
__device__ void sort_shared(CornerKey *keys) {
#pragma unroll
    for (unsigned size = 2; size <= FIRST_RUN; size *= 2) {
#pragma unroll
        for (unsigned gap = size / 2; gap > 0; gap /= 2) {
            const unsigned low = 2 * threadIdx.x - threadIdx.x % gap;
            const CornerKey a = keys[low], b = keys[low + gap];
            if ((a < b) == ((low & size) == 0)) {
                keys[low] = b;
                keys[low + gap] = a;
            }
            __syncthreads();
        }
    }
}

__global__ void __launch_bounds__(THREADS) sort_runs(const __grid_constant__ FeaturesJob job) {
    __shared__ CornerKey run[FIRST_RUN];
    CornerKey *keys = job.lists[blockIdx.y].keys;
    await_earlier_kernels();
    const uint32_t length = job.list_lengths[blockIdx.y];
    for (uint32_t first = blockIdx.x * FIRST_RUN; first < length; first += gridDim.x * FIRST_RUN) {
        for (int i = threadIdx.x; i < FIRST_RUN; i += THREADS)
            run[i] = first + i < length ? keys[first + i] : 0;
        __syncthreads();
        sort_shared(run);
        for (int i = threadIdx.x; i < FIRST_RUN && first + i < length; i += THREADS)
            keys[first + i] = run[i];
    }
}

// From `keys` to `spare`. Runs start every `span` keys, a power of two.
__global__ void __launch_bounds__(THREADS)
    merge_runs(const __grid_constant__ FeaturesJob job, uint32_t span) {
    const CornerList &list = job.lists[blockIdx.y];
    await_earlier_kernels();
    const uint32_t length = job.list_lengths[blockIdx.y], kept = job.features.capacity;
    for (uint32_t i = thread_x(); i < length; i += gridDim.x * THREADS) {
        const uint32_t place_in_run = i & (span - 1), group = i & ~(WAYS * span - 1);
        if (place_in_run >= kept)
            continue;
        const CornerKey key = list.keys[i];
        Search searches[WAYS];
        for (int way = 0; way < WAYS; way++) {
            const uint32_t first = min(group + way * span, length);
            const bool own = first == i - place_in_run;
            searches[way] = {list.keys + first, own ? 0 : min(length - first, min(span, kept)),
                             key};
        }
        const uint32_t place = place_in_run + count_above(searches);
        if (place < kept)
            list.spare[group + place] = key;
    }
}

// Merges each level's share of its sorted list into the points.
__global__ void __launch_bounds__(THREADS) merge_levels(const __grid_constant__ FeaturesJob job) {
    __shared__ uint32_t shares[FEATURES_MAX_LEVELS];
    const int level = blockIdx.y, levels = job.features.pyramid.count;
    await_earlier_kernels();
    if (threadIdx.x == 0) {
        const uint32_t count = share_count(&job, shares);
        if (blockIdx.x == 0 && level == 0)
            *job.features.count = count;
    }
    __syncthreads();
    for (uint32_t i = thread_x(); i < shares[level]; i += gridDim.x * THREADS) {
        const CornerKey key = job.lists[level].keys[i];
        uint32_t place = i;
        for (int first = 0; first < levels; first += WAYS) {
            Search searches[WAYS];
            for (int way = 0; way < WAYS; way++) {
                // An equal strength comes first on a finer level, and later on a coarser one.
                const int other = first + way;
                const CornerKey strength = corner_strength(key) - (other < level ? 1 : 0);
                searches[way] = {job.lists[other].keys,
                                 other < levels && other != level ? shares[other] : 0,
                                 strength << 32 | UINT32_MAX};
            }
            place += count_above(searches);
        }
        job.features.points[place] = corner_to_keypoint(&job, level, key);
    }
}

// Blocks loop over their list, so a few for each multiprocessor serve any length.
LaunchShape cover_lists(Device *device, const FeaturesJob &job, uint32_t length, int per_block) {
    const int blocks = min(divide_up(static_cast<int>(length), per_block),
                           2 * cuda_device(device)->multiprocessors);
    return {dim3(blocks, job.features.pyramid.count), dim3(THREADS)};
}

} // namespace

void features_select_cuda(Device *device, const FeaturesJob *job) {
    static_assert(FEATURES_MAX_LEVELS % WAYS == 0, "merge_levels() reads whole groups of lists");
    const uint32_t longest = job->lists[0].capacity;
    FeaturesJob pass = *job;
    launch_early(device, sort_runs, cover_lists(device, pass, longest, FIRST_RUN), pass);
    for (uint32_t span = FIRST_RUN; span < longest; span *= WAYS) {
        launch_early(device, merge_runs, cover_lists(device, pass, longest, THREADS), pass, span);
        for (CornerList &list : pass.lists)
            list = {list.spare, list.keys, list.capacity};
    }
    const uint32_t largest_share = min_count(longest, job->features.capacity);
    launch_early(device, merge_levels, cover_lists(device, pass, largest_share, THREADS), pass);
}
