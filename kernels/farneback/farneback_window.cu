// One launch per step. A block puts the terms of a region into shared memory, sums them across in
// place, then sums down and writes the flow of the tile that the window's margin leaves.
#include "kernels/device/launch.cuh"
#include "kernels/farneback/farneback_window.cuh"

namespace {

constexpr int LONG_RUN = 8, SHORT_RUN = 4; // neighbouring sums that a thread makes together
static_assert(LONG_RUN - 1 <= 2 * WINDOW_MIN_BOX_RADIUS + 1);

template <int COLUMNS_, int ROWS_, int THREAD_ROWS_, int RESIDENT_>
struct Region {
    static constexpr int COLUMNS = COLUMNS_, ROWS = ROWS_;
    static constexpr int THREAD_ROWS = THREAD_ROWS_, THREADS = COLUMNS * THREAD_ROWS;
    static constexpr int RESIDENT = RESIDENT_; // blocks that should fit a multiprocessor
    static constexpr int STRIDE = COLUMNS + 1; // odd: a warp can work on 32 rows at once
    static constexpr int PLANE = ROWS * STRIDE;
    static constexpr size_t BYTES = sizeof(float) * TERM_COUNT * PLANE;
    static_assert(ROWS % THREAD_ROWS == 0);

    PORTABLE int tile_columns(int radius) { return (COLUMNS - 2 * radius) & -SHORT_RUN; }
    PORTABLE int tile_rows(int radius) { return (ROWS - 2 * radius) & -SHORT_RUN; }

    static dim3 grid(const RefineJob &job) {
        return dim3(divide_up(job.width, tile_columns(job.window.radius)),
                    divide_up(job.height, tile_rows(job.window.radius)));
    }
};

// A box whose radius is known when compiling unrolls into far fewer instructions.
template <int BOX_RADIUS>
__device__ __forceinline__ int radius_of(const Window &window) {
    return BOX_RADIUS == ANY_WINDOW ? window.radius : BOX_RADIUS;
}

// The large region wastes least on its margin; the small one spreads a coarse level over the GPU.
using LargeRegion = Region<64, 48, 8, 2>;
using SmallRegion = Region<32, 32, 16, 2>;
constexpr int MAX_SMALL_RADIUS = 8;

// The windows share all samples but RUN - 1 at either end. Nothing is subtracted, so a strong
// edge leaves no rounding error beside it.
template <int RUN, int STEP>
__device__ __forceinline__ void box_run(float (&sums)[RUN], const float *line, int taps) {
    float sum = 0;
    for (int tap = RUN - 1; tap < taps; tap++)
        sum += line[tap * STEP];
    sums[RUN - 1] = sum;
#pragma unroll
    for (int i = RUN - 2; i >= 0; i--)
        sums[i] = sums[i + 1] + line[i * STEP];
    const float *tail = line + taps * STEP;
    float after = tail[0];
    sums[1] += after;
#pragma unroll
    for (int i = 2; i < RUN; i++) {
        after += tail[(i - 1) * STEP];
        sums[i] += after;
    }
}

template <int RUN, int STEP>
__device__ __forceinline__ void weigh_run(float (&sums)[RUN], const float *line,
                                          const Window &window) {
    float samples[RUN];
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        sums[i] = 0;
        samples[i] = i > 0 ? line[(i - 1) * STEP] : 0;
    }
    for (int tap = 0; tap <= 2 * window.radius; tap++) {
        const float weight = window_weight(&window, tap);
#pragma unroll
        for (int i = 0; i < RUN; i++) {
            samples[i] = i + 1 < RUN ? samples[i + 1] : line[(tap + i) * STEP];
            sums[i] = mul_add(weight, samples[i], sums[i]);
        }
    }
}

// The sums of RUN windows that start at consecutive samples, STEP floats apart.
template <int RUN, int STEP, int BOX_RADIUS>
__device__ __forceinline__ void sum_run(float (&sums)[RUN], const float *line,
                                        const Window &window) {
    if (BOX_RADIUS != ANY_WINDOW || window.box)
        box_run<RUN, STEP>(sums, line, 2 * radius_of<BOX_RADIUS>(window) + 1);
    else
        weigh_run<RUN, STEP>(sums, line, window);
}

template <int RUN, int BOX_RADIUS>
__device__ __forceinline__ void sum_run_in_place(float *line, const Window &window) {
    float sums[RUN];
    sum_run<RUN, 1, BOX_RADIUS>(sums, line, window);
#pragma unroll
    for (int i = 0; i < RUN; i++)
        line[i] = sums[i];
}

template <typename Way, typename R>
__device__ __forceinline__ void fill_region(float *planes, const RefineJob &job, int left,
                                            int top) {
    constexpr int PER_THREAD = R::ROWS / R::THREAD_ROWS;
    const int x = clamp_int(left + threadIdx.x, 0, job.width - 1);
    const auto row_of = [&](int i) {
        return clamp_int(top + threadIdx.y + i * R::THREAD_ROWS, 0, job.height - 1);
    };
    FlowVector flows[PER_THREAD];
#pragma unroll
    for (int i = 0; i < PER_THREAD; i++)
        flows[i] = job.flow[pixel_index(x, row_of(i), job.width)];
    float *cell = planes + threadIdx.y * R::STRIDE + threadIdx.x;
#pragma unroll
    for (int i = 0; i < PER_THREAD; i++) {
        const Terms terms = Way::terms_at(job, x, row_of(i), flows[i]);
#pragma unroll
        for (int term = 0; term < TERM_COUNT; term++)
            cell[term * R::PLANE + i * R::THREAD_ROWS * R::STRIDE] = terms.values[term];
    }
}

// A thread walks along one row of one plane.
template <typename R, int BOX_RADIUS>
__device__ __forceinline__ void sum_across(float *planes, const Window &window, int thread) {
    const int columns = R::tile_columns(radius_of<BOX_RADIUS>(window));
    for (int row = thread; row < TERM_COUNT * R::ROWS; row += R::THREADS) {
        float *line = planes + row * R::STRIDE;
        int x = 0;
#pragma unroll
        for (; x + LONG_RUN <= columns; x += LONG_RUN)
            sum_run_in_place<LONG_RUN, BOX_RADIUS>(line + x, window);
        if (x < columns)
            sum_run_in_place<SHORT_RUN, BOX_RADIUS>(line + x, window);
    }
}

// A thread takes SHORT_RUN rows of one column.
template <typename Way, typename R, int BOX_RADIUS>
__device__ __forceinline__ void sum_down_into_flow(const float *planes, const RefineJob &job,
                                                   int left, int top, int thread) {
    const int radius = radius_of<BOX_RADIUS>(job.window), columns = R::tile_columns(radius);
    const int runs = columns * R::tile_rows(radius) / SHORT_RUN;
    for (int run = thread; run < runs; run += R::THREADS) {
        const int column = run % columns, row = run / columns * SHORT_RUN;
        const int x = left + column, y = top + row;
        if (x >= job.width || y >= job.height)
            continue;
        float sums[TERM_COUNT][SHORT_RUN];
#pragma unroll
        for (int term = 0; term < TERM_COUNT; term++)
            sum_run<SHORT_RUN, R::STRIDE, BOX_RADIUS>(
                sums[term], planes + term * R::PLANE + row * R::STRIDE + column, job.window);
#pragma unroll
        for (int i = 0; i < SHORT_RUN; i++) {
            Terms sum;
#pragma unroll
            for (int term = 0; term < TERM_COUNT; term++)
                sum.values[term] = sums[term][i];
            if (y + i < job.height)
                job.refined[pixel_index(x, y + i, job.width)] = Way::flow_from(job, x, y + i, sum);
        }
    }
}

template <typename Way, typename R, int BOX_RADIUS>
__global__ void __launch_bounds__(R::THREADS, R::RESIDENT)
    refine(const __grid_constant__ RefineJob job) {
    float *planes = dynamic_shared<float>();
    const int radius = radius_of<BOX_RADIUS>(job.window);
    const int thread = threadIdx.y * R::COLUMNS + threadIdx.x;
    const int left = blockIdx.x * R::tile_columns(radius), top = blockIdx.y * R::tile_rows(radius);
    await_earlier_kernels();
    fill_region<Way, R>(planes, job, left - radius, top - radius);
    __syncthreads();
    sum_across<R, BOX_RADIUS>(planes, job.window, thread);
    __syncthreads();
    sum_down_into_flow<Way, R, BOX_RADIUS>(planes, job, left, top, thread);
}

template <typename Way, typename R, int BOX_RADIUS>
void launch_region(Device *device, const RefineJob &job) {
    launch_early(device, refine<Way, R, BOX_RADIUS>,
                 {R::grid(job), dim3(R::COLUMNS, R::THREAD_ROWS), R::BYTES}, job);
}

bool fills_gpu(Device *device, dim3 grid) {
    return grid.x * grid.y >= static_cast<unsigned>(cuda_device(device)->multiprocessors);
}

template <typename Way, int BOX_RADIUS>
void launch_refine(Device *device, const RefineJob &job) {
    if (job.window.radius > WINDOW_MAX_FUSED_RADIUS)
        farneback_refine_wide<Way>(device, job);
    else if (job.window.radius > MAX_SMALL_RADIUS || fills_gpu(device, LargeRegion::grid(job)))
        launch_region<Way, LargeRegion, BOX_RADIUS>(device, job);
    else
        launch_region<Way, SmallRegion, BOX_RADIUS>(device, job);
}

bool is_box(const Window &window, int radius) {
    return window.box && window.radius == radius;
}

} // namespace

void farneback_update_cuda(Device *device, const RefineJob *job) {
    const auto update =
        is_box(job->window, DEFAULT_BOX_RADIUS)   ? launch_refine<Update, DEFAULT_BOX_RADIUS>
        : is_box(job->window, CLASSIC_BOX_RADIUS) ? launch_refine<Update, CLASSIC_BOX_RADIUS>
                                                  : launch_refine<Update, ANY_WINDOW>;
    RefineJob step = *job;
    for (int i = 0; i < job->iterations; i++, swap_fields(&step))
        update(device, step);
}

void farneback_propagate_cuda(Device *device, const RefineJob *job) {
    if (is_box(job->window, DEFAULT_BOX_RADIUS))
        launch_refine<Propagation, DEFAULT_BOX_RADIUS>(device, *job);
    else
        launch_refine<Propagation, ANY_WINDOW>(device, *job);
}
