// A window too wide for shared memory takes three launches, with a thread per pixel and a plane
// of device memory per term.
#include "kernels/device/launch.cuh"
#include "kernels/farneback/farneback_update.cuh"

namespace {

constexpr int BLOCK_ROWS = 8;

__device__ __forceinline__ void store_equations(float *planes, const UpdateJob &job, int x, int y,
                                                const Equations &equations) {
#pragma unroll
    for (int term = 0; term < EQUATION_TERMS; term++)
        planes[pixel_index(x, term * job.height + y, job.width)] = equations.terms[term];
}

// Over the window's taps through (x, y), in the direction (step_x, step_y).
__device__ __forceinline__ Equations sum_line(const float *planes, const UpdateJob &job, int x,
                                              int y, int step_x, int step_y) {
    const int radius = job.window.radius;
    Equations sum = {};
    for (int tap = 0; tap <= 2 * radius; tap++) {
        const float weight = window_weight(&job.window, tap);
        const int column = clamp_int(x + (tap - radius) * step_x, 0, job.width - 1);
        const int row = clamp_int(y + (tap - radius) * step_y, 0, job.height - 1);
#pragma unroll
        for (int term = 0; term < EQUATION_TERMS; term++)
            sum.terms[term] =
                mul_add(weight, planes[pixel_index(column, term * job.height + row, job.width)],
                        sum.terms[term]);
    }
    return sum;
}

__global__ void make_all_equations(const __grid_constant__ UpdateJob job, float *equations) {
    const int x = thread_x(), y = thread_y();
    if (x < job.width && y < job.height)
        store_equations(equations, job, x, y,
                        equations_at(job, x, y, job.flow[pixel_index(x, y, job.width)]));
}

__global__ void sum_all_across(const __grid_constant__ UpdateJob job, const float *equations,
                               float *sums) {
    const int x = thread_x(), y = thread_y();
    if (x < job.width && y < job.height)
        store_equations(sums, job, x, y, sum_line(equations, job, x, y, 1, 0));
}

__global__ void sum_all_down_and_solve(const __grid_constant__ UpdateJob job, const float *sums) {
    const int x = thread_x(), y = thread_y();
    if (x < job.width && y < job.height)
        job.updated[pixel_index(x, y, job.width)] =
            solve_equations(sum_line(sums, job, x, y, 0, 1), job.window.damping);
}

} // namespace

void farneback_update_wide(Device *device, const UpdateJob &job) {
    const LaunchShape shape = cover(job.width, job.height, dim3(WARP_SIZE, BLOCK_ROWS));
    float *equations = job.scratch;
    float *sums = equations + pixel_index(0, job.height, job.width) * EQUATION_TERMS;
    launch(device, make_all_equations, shape, job, equations);
    launch(device, sum_all_across, shape, job, equations, sums);
    launch(device, sum_all_down_and_solve, shape, job, sums);
}
