// Two passes, down the columns and then along the rows, each with a thread per result.
#include "kernels/device/launch.cuh"
#include "kernels/flow/frame_resize.h"
#include "kernels/flow/frame_resize_math.h"

namespace {

template <typename Sample>
__device__ float filter(const Sample *line, int stride, const TentSpan span) {
    float sum = 0, total = 0;
    for (int tap = 0; tap < span.count; tap++) {
        const float weight = tent_weight(&span, tap);
        sum += weight * static_cast<float>(line[pixel_index(0, span.first + tap, stride)]);
        total += weight;
    }
    return sum / total;
}

template <typename Sample>
__global__ void resize_columns(const FrameResizeJob job) {
    const int x = thread_x(), y = thread_y(), width = job.source.width;
    if (x < width && y < job.height)
        job.between[pixel_index(x, y, width)] =
            filter(static_cast<const Sample *>(job.source.samples) + x, width,
                   tent_span(y, job.height, job.source.height));
}

__global__ void resize_rows(const FrameResizeJob job) {
    const int x = thread_x(), y = thread_y();
    if (x < job.width && y < job.height)
        job.target[pixel_index(x, y, job.width)] =
            filter(job.between + pixel_index(0, y, job.source.width), 1,
                   tent_span(x, job.width, job.source.width));
}

} // namespace

void frame_resize_cuda(Device *device, const FrameResizeJob *job) {
    launch(device, job->source.deep ? resize_columns<float> : resize_columns<uint8_t>,
           cover_pixels(job->source.width, job->height), *job);
    launch(device, resize_rows, cover_pixels(job->width, job->height), *job);
}
