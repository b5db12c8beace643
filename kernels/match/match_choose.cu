// A thread for each descriptor of the first set.
#include "kernels/device/launch.cuh"
#include "kernels/match/match_stages.h"

namespace {

constexpr int THREADS = 128;

__global__ void choose(MatchChooseJob job) {
    await_earlier_kernels();
    const int index = thread_x();
    if (index < job.forward.count)
        job.matches[index] = match_chosen(&job.forward, &job.backward, &job.rules, index);
}

} // namespace

void match_choose_cuda(Device *device, const MatchChooseJob *job) {
    launch_early(device, choose, cover(job->forward.count, 1, dim3(THREADS)), *job);
}
