// What the two forms of the GPU's update stage share.
#pragma once

#include "kernels/farneback/farneback_stages.h"

__device__ __forceinline__ Equations equations_at(const UpdateJob &job, int x, int y,
                                                  FlowVector flow) {
    const bool inside = lands_inside(x, y, flow, job.width, job.height);
    const Fit from = fit_at(job.from, y * job.width + x);
    const Fit to = sample_fit(job.to, job.width, find_landing(x, y, flow, job.width, job.height));
    return make_equations(from, to, inside, flow,
                          axis_trust(y, job.height) * axis_trust(x, job.width));
}

// For a window of any radius.
void farneback_update_wide(Device *device, const UpdateJob &job);
