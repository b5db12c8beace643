// A window too wide for shared memory takes three launches, with a thread per pixel and a plane
// of device memory per term.
#include "kernels/device/launch.cuh"
#include "kernels/farneback/farneback_window.cuh"

namespace {

__device__ __forceinline__ void store_terms(float *planes, const RefineJob &job, int x, int y,
                                            const Terms &terms) {
#pragma unroll
    for (int term = 0; term < TERM_COUNT; term++)
        planes[pixel_index(x, term * job.height + y, job.width)] = terms.values[term];
}

// Over the window's taps through (x, y), in the direction (step_x, step_y).
__device__ __forceinline__ Terms sum_line(const float *planes, const RefineJob &job, int x, int y,
                                          int step_x, int step_y) {
    const int radius = job.window.radius;
    Terms sum = {};
    for (int tap = 0; tap <= 2 * radius; tap++) {
        const float weight = window_weight(&job.window, tap);
        const int column = clamp_int(x + (tap - radius) * step_x, 0, job.width - 1);
        const int row = clamp_int(y + (tap - radius) * step_y, 0, job.height - 1);
#pragma unroll
        for (int term = 0; term < TERM_COUNT; term++)
            sum.values[term] =
                mul_add(weight, planes[pixel_index(column, term * job.height + row, job.width)],
                        sum.values[term]);
    }
    return sum;
}

template <typename Way>
__global__ void make_all_terms(const __grid_constant__ RefineJob job, float *terms) {
    const int x = thread_x(), y = thread_y();
    if (x < job.width && y < job.height)
        store_terms(terms, job, x, y,
                    Way::terms_at(job, x, y, job.flow[pixel_index(x, y, job.width)]));
}

__global__ void sum_all_across(const __grid_constant__ RefineJob job, const float *terms,
                               float *sums) {
    const int x = thread_x(), y = thread_y();
    if (x < job.width && y < job.height)
        store_terms(sums, job, x, y, sum_line(terms, job, x, y, 1, 0));
}

template <typename Way>
__global__ void sum_all_down_into_flow(const __grid_constant__ RefineJob job, const float *sums) {
    const int x = thread_x(), y = thread_y();
    if (x < job.width && y < job.height)
        job.refined[pixel_index(x, y, job.width)] =
            Way::flow_from(job, x, y, sum_line(sums, job, x, y, 0, 1));
}

} // namespace

template <typename Way>
void farneback_refine_wide(Device *device, const RefineJob &job) {
    const LaunchShape shape = cover_pixels(job.width, job.height);
    float *terms = job.scratch;
    float *sums = terms + pixel_index(0, job.height, job.width) * TERM_COUNT;
    launch(device, make_all_terms<Way>, shape, job, terms);
    launch(device, sum_all_across, shape, job, terms, sums);
    launch(device, sum_all_down_into_flow<Way>, shape, job, sums);
}

template void farneback_refine_wide<Update>(Device *, const RefineJob &);
template void farneback_refine_wide<Propagation>(Device *, const RefineJob &);
