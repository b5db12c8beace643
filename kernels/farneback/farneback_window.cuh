// The two ways to refine flow, as the GPU's window kernels see them: terms_at() gives a pixel's
// terms from its own vector, and flow_from() its new vector from their sums.
#pragma once

#include "kernels/farneback/farneback_stages.h"
#include "kernels/farneback/propagate_math.h"
#include "kernels/farneback/update_math.h"

struct Update {
    static __device__ __forceinline__ Terms terms_at(const RefineJob &job, int x, int y,
                                                     FlowVector flow) {
        const Place last = last_place(job.width, job.height);
        const Place start = {(float)x, (float)y}, end = move_place(start, flow);
        const Fit from = fit_at(job.from, y * job.width + x);
        const Fit to = sample_fit(job.to, job.width, find_landing(end, job.width, job.height));
        const bool stand_in = !job.skip_outside && distance_to_edge(end, last) < 0;
        const float trust = job.skip_outside ? vector_trust(start, end, last)
                                             : classic_trust(x, y, job.width, job.height);
        return make_equations(pair_fits(from, stand_in ? without_slope(from) : to), flow, trust,
                              job.inertia);
    }

    static __device__ __forceinline__ FlowVector flow_from(const RefineJob &job, int, int,
                                                           Terms sum) {
        return solve_equations(sum, job.window.damping);
    }
};

struct Propagation {
    static __device__ __forceinline__ FlowVector offered(const RefineJob &job, int x, int y,
                                                         int candidate) {
        return job.flow[candidate_pixel(candidate, x, y, job.reach, job.width, job.height)];
    }

    static __device__ __forceinline__ Terms terms_at(const RefineJob &job, int x, int y,
                                                     FlowVector flow) {
        Terms mismatches;
#pragma unroll
        for (int candidate = 0; candidate < TERM_COUNT; candidate++)
            mismatches.values[candidate] = mismatch(
                job.from, job.to, x, y, candidate == OWN ? flow : offered(job, x, y, candidate),
                job.width, job.height);
        return mismatches;
    }

    static __device__ __forceinline__ FlowVector flow_from(const RefineJob &job, int x, int y,
                                                           Terms sum) {
        return accept_offer(job.flow[y * job.width + x], offered(job, x, y, best_candidate(sum)));
    }
};

// For a window of any radius. `Way` is one of the above.
template <typename Way>
void farneback_refine_wide(Device *device, const RefineJob &job);
