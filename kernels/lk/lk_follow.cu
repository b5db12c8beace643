// A warp, which is a block of its own, takes one track through some levels. A search that wanders
// takes many times as long as the rest, and a late one would keep the whole GPU waiting. So the
// levels are run as a relay: the grid has a row of blocks for each leg, all tracks start early, and
// only a slow last leg is left to wait for.
#include "kernels/device/warp.cuh"
#include "kernels/lk/guides_math.h"
#include "kernels/lk/lk_window.cuh"

#include <string.h>

static __device__ __forceinline__ uint32_t nearest_guide(const LkFollowJob *job, LkVector point,
                                                         int quadrant) {
    const int own_cell = lk_guide_cell(job, point);
    uint32_t least = LK_NO_GUIDE;
#pragma unroll
    for (int first = 0; first < LK_QUADRANT_CELLS; first += WARP_SIZE)
        least = min(least, lk_guide_rank(job, point, own_cell, quadrant, first + lane()));
    return warp_least_by_shuffles(least);
}

#include "kernels/lk/lk_track.h"

namespace {

constexpr uint64_t NO_BATON = UINT64_MAX; // two NaNs that no arithmetic gives

// Two blocks come to each change of legs: one with the position, and one to take it on. Whichever
// comes second runs on, and the first just leaves, so no block ever waits for another.
__device__ __forceinline__ bool comes_second(uint64_t *baton, bool brings, LkVector *position) {
    unsigned long long own = 0, found = 0;
    memcpy(&own, position, sizeof own);
    if (lane() == 0) {
        found = atomicMin(reinterpret_cast<unsigned long long *>(baton), brings ? own : 0);
        if (found != NO_BATON)
            *baton = NO_BATON;
    }
    found = __shfl_sync(ALL_LANES, found, 0);
    if (!brings)
        memcpy(position, &found, sizeof found);
    return uniform(found != NO_BATON);
}

struct Relay {
    int bottoms[LK_LEGS]; // each leg's finest level
};

// Asking for more blocks than a GPU can hold is an error, and only 16 are sure to fit every one.
#if defined(__CUDA_ARCH__) && (__CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900)
#define MAX_RESIDENT_BLOCKS 32
#else
#define MAX_RESIDENT_BLOCKS 16
#endif

template <typename Window>
__global__ void __launch_bounds__(WARP_SIZE, Window::BLOCKS_PER_MULTIPROCESSOR < MAX_RESIDENT_BLOCKS
                                                 ? Window::BLOCKS_PER_MULTIPROCESSOR
                                                 : MAX_RESIDENT_BLOCKS)
    follow_tracks(const __grid_constant__ LkFollowJob job, const __grid_constant__ Relay relay) {
    const size_t index = blockIdx.x;
    const int legs = static_cast<int>(gridDim.y), first_leg = static_cast<int>(blockIdx.y);
    if (uniform(!lk_has_work(&job, index)))
        return;
    Window window;
    window.part.move_to(0, 0, window_params(&window, job.params));
    const LkTrack track = job.from[index];
    LkLeg leg = lk_whole_way(&job, lk_point(&track));
    LkMatch match = {};
    for (int i = first_leg; i < legs; i++) {
        if (i > 0) {
            if (!comes_second(&job.batons[(i - 1) * job.count + index], i > first_leg,
                              &leg.position))
                return;
            leg.top = relay.bottoms[i - 1] - 1;
        }
        leg.bottom = relay.bottoms[i];
        match = lk_match(&window, &job, &track, leg);
        leg.position = match.position;
    }
    if (lane() != 0)
        return;
    lk_conclude(&job, index, &match);
    if (job.params.retry && !job.retrying && job.to[index].status == LK_OK)
        atomicMin(&job.guides[lk_guide_cell(&job, lk_point(&job.from[index]))], blockIdx.x);
}

template <bool ROBUST>
auto choose_kernel(int side) {
    using Small = WarpWindow<16, 7, false, ROBUST>;
    using Tall = WarpWindow<32, 21, false, ROBUST>;
    using Tiled = WarpWindow<16, 7, true, ROBUST>;
    return side <= Small::LARGEST_UNTILED  ? follow_tracks<Small>
           : side <= Tall::LARGEST_UNTILED ? follow_tracks<Tall>
                                           : follow_tracks<Tiled>;
}

} // namespace

void lk_follow_cuda(Device *device, const LkFollowJob *job) {
    const int side = job->params.window;
    const auto kernel = job->params.robust ? choose_kernel<true>(side) : choose_kernel<false>(side);
    const int legs = job->retrying ? 1 : min_int(job->later.level_count, LK_LEGS);
    // The last leg has level 0 and the checks, and the others share the levels above.
    Relay relay = {};
    for (int i = 0; i < legs - 1; i++)
        relay.bottoms[i] = 1 + (job->later.level_count - 1) * (legs - 2 - i) / (legs - 1);
    launch(device, kernel, {dim3(static_cast<unsigned>(job->count), legs), dim3(WARP_SIZE)}, *job,
           relay);
}
