// A launch per level and direction, with a thread per cell. Most are tiny, so all start early.
#include "kernels/device/launch.cuh"
#include "kernels/shared/frame_fill_math.h"

namespace {

__global__ void seed_cells(const FrameFillJob job, const FillLevel first) {
    await_earlier_kernels();
    const int x = thread_x(), y = thread_y();
    if (x < first.width && y < first.height)
        first.cells[pixel_index(x, y, first.width)] =
            fill_seed(&job, 2 * x, min(2 * x + 1, job.source.width - 1), y);
}

__global__ void pull_cells(const FillLevel fine, const FillLevel coarse) {
    await_earlier_kernels();
    const int x = thread_x(), y = thread_y();
    if (x < coarse.width && y < coarse.height)
        coarse.cells[pixel_index(x, y, coarse.width)] = fill_pull(&fine, x, y);
}

__global__ void push_cells(const FillLevel fine, const FillLevel coarse) {
    await_earlier_kernels();
    const int x = thread_x(), y = thread_y();
    if (x < fine.width && y < fine.height)
        fill_push(&fine, &coarse, x, y);
}

__global__ void fill_pixels(const FrameFillJob job, const FillLevel first) {
    await_earlier_kernels();
    const int x = thread_x(), y = thread_y();
    if (x >= job.source.width || y >= job.source.height)
        return;
    const size_t index = pixel_index(x, y, job.source.width);
    job.target[index] =
        job.mask[index] ? frame_sample(&job.source, x, y) : fill_enlarged(&first, x, y);
}

} // namespace

void frame_fill_cuda(Device *device, const FrameFillJob *job) {
    const FillLevel *levels = job->pyramid->levels;
    const auto cells = [&](int i) { return cover_pixels(levels[i].width, levels[i].height); };
    launch_early(device, seed_cells, cells(0), *job, levels[0]);
    for (int i = 1; i < job->pyramid->level_count; i++)
        launch_early(device, pull_cells, cells(i), levels[i - 1], levels[i]);
    for (int i = job->pyramid->level_count - 1; i >= 0; i--)
        launch_early(device, push_cells, cells(i), levels[i], fill_level_after(job->pyramid, i));
    launch_early(device, fill_pixels, cover_pixels(job->source.width, job->source.height), *job,
                 levels[0]);
}
