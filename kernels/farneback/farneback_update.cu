// One launch per iteration. A block puts the equations of a region into shared memory, sums them
// across in place, then sums down and solves for the tile that the window's margin leaves.
#include "kernels/device/launch.cuh"
#include "kernels/farneback/farneback_update.cuh"

namespace {

constexpr int LONG_RUN = 8, SHORT_RUN = 4; // neighbouring sums that a thread makes together
static_assert(LONG_RUN - 1 <= 2 * WINDOW_LEAST_BOX_RADIUS + 1);

template <int COLUMNS_, int ROWS_, int THREAD_ROWS_, int RESIDENT_>
struct Region {
    static constexpr int COLUMNS = COLUMNS_, ROWS = ROWS_;
    static constexpr int THREAD_ROWS = THREAD_ROWS_, THREADS = COLUMNS * THREAD_ROWS;
    static constexpr int RESIDENT = RESIDENT_; // blocks that should fit a multiprocessor
    static constexpr int STRIDE = COLUMNS + 1; // odd: a warp can work on 32 rows at once
    static constexpr int PLANE = ROWS * STRIDE;
    static constexpr size_t BYTES = sizeof(float) * EQUATION_TERMS * PLANE;
    static_assert(ROWS % THREAD_ROWS == 0);

    PORTABLE int tile_columns(int radius) { return (COLUMNS - 2 * radius) & -SHORT_RUN; }
    PORTABLE int tile_rows(int radius) { return (ROWS - 2 * radius) & -SHORT_RUN; }

    static dim3 grid(const UpdateJob &job) {
        return dim3(divide_up(job.width, tile_columns(job.window.radius)),
                    divide_up(job.height, tile_rows(job.window.radius)));
    }
};

// The window as a kernel sees it. A box whose radius is known when compiling unrolls into far
// fewer instructions, which is done for the presets' window only.
constexpr int ANY_WINDOW = 0, PRESET_BOX_RADIUS = 6;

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

template <typename R>
__device__ __forceinline__ void fill_region(float *planes, const UpdateJob &job, int left,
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
        const Equations equations = equations_at(job, x, row_of(i), flows[i]);
#pragma unroll
        for (int term = 0; term < EQUATION_TERMS; term++)
            cell[term * R::PLANE + i * R::THREAD_ROWS * R::STRIDE] = equations.terms[term];
    }
}

// A thread walks along one row of one plane.
template <typename R, int BOX_RADIUS>
__device__ __forceinline__ void sum_across(float *planes, const Window &window, int thread) {
    const int columns = R::tile_columns(radius_of<BOX_RADIUS>(window));
    for (int row = thread; row < EQUATION_TERMS * R::ROWS; row += R::THREADS) {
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
template <typename R, int BOX_RADIUS>
__device__ __forceinline__ void sum_down_and_solve(const float *planes, const UpdateJob &job,
                                                   int left, int top, int thread) {
    const int radius = radius_of<BOX_RADIUS>(job.window), columns = R::tile_columns(radius);
    const int runs = columns * R::tile_rows(radius) / SHORT_RUN;
    for (int run = thread; run < runs; run += R::THREADS) {
        const int column = run % columns, row = run / columns * SHORT_RUN;
        const int x = left + column, y = top + row;
        if (x >= job.width || y >= job.height)
            continue;
        float sums[EQUATION_TERMS][SHORT_RUN];
#pragma unroll
        for (int term = 0; term < EQUATION_TERMS; term++)
            sum_run<SHORT_RUN, R::STRIDE, BOX_RADIUS>(
                sums[term], planes + term * R::PLANE + row * R::STRIDE + column, job.window);
#pragma unroll
        for (int i = 0; i < SHORT_RUN; i++) {
            const Equations sum = {
                {sums[G_XX][i], sums[G_XY][i], sums[G_YY][i], sums[H_X][i], sums[H_Y][i]}};
            if (y + i < job.height)
                job.updated[pixel_index(x, y + i, job.width)] =
                    solve_equations(sum, job.window.damping);
        }
    }
}

template <typename R, int BOX_RADIUS>
__global__ void __launch_bounds__(R::THREADS, R::RESIDENT)
    update(const __grid_constant__ UpdateJob job) {
    float *planes = dynamic_shared<float>();
    const int radius = radius_of<BOX_RADIUS>(job.window);
    const int thread = threadIdx.y * R::COLUMNS + threadIdx.x;
    const int left = blockIdx.x * R::tile_columns(radius), top = blockIdx.y * R::tile_rows(radius);
    fill_region<R>(planes, job, left - radius, top - radius);
    __syncthreads();
    sum_across<R, BOX_RADIUS>(planes, job.window, thread);
    __syncthreads();
    sum_down_and_solve<R, BOX_RADIUS>(planes, job, left, top, thread);
}

template <typename R>
void launch_update(Device *device, const UpdateJob &job) {
    const bool preset = job.window.box && job.window.radius == PRESET_BOX_RADIUS;
    launch(device, preset ? update<R, PRESET_BOX_RADIUS> : update<R, ANY_WINDOW>,
           {R::grid(job), dim3(R::COLUMNS, R::THREAD_ROWS), R::BYTES}, job);
}

bool fills_gpu(Device *device, dim3 grid) {
    return grid.x * grid.y >= static_cast<unsigned>(cuda_device(device)->multiprocessors);
}

} // namespace

void farneback_update_cuda(Device *device, const UpdateJob *job) {
    const int radius = job->window.radius;
    if (radius > UPDATE_MAX_FUSED_RADIUS)
        farneback_update_wide(device, *job);
    else if (radius > MAX_SMALL_RADIUS || fills_gpu(device, LargeRegion::grid(*job)))
        launch_update<LargeRegion>(device, *job);
    else
        launch_update<SmallRegion>(device, *job);
}
