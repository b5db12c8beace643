// A task takes a run of the first set.
#include "kernels/match/match_stages.h"

enum { GRAIN = 4096 };

static void choose_range(const void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const MatchChooseJob *job = context;
    for (size_t i = begin; i < end; i++)
        job->matches[i] = match_chosen(&job->forward, &job->backward, &job->rules, (int)i);
}

void CPU_STAGE(match_choose)(Device *device, const MatchChooseJob *job) {
    thread_pool_run(device->pool, (size_t)job->forward.count, GRAIN, choose_range, job);
}
