// A task takes a band of rows, in strips of columns.
#include "kernels/shared/flow_resize.h"

enum { BAND_ROWS = 32, STRIP_COLUMNS = 512 };

// The rows of a strip share its column taps.
static void resize_band(const void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const FlowResizeJob *job = context;
    const FlowResize resize = job->resize;
    ResizeTap columns[STRIP_COLUMNS];
    for (int left = 0; left < job->width; left += STRIP_COLUMNS) {
        const int count = min_int(STRIP_COLUMNS, job->width - left);
        for (int i = 0; i < count; i++)
            columns[i] =
                resize_tap((float)(left + i) + resize.shift, resize.step_x, resize.source_width);
        for (int y = (int)begin; y < (int)end; y++) {
            const ResizeTap row =
                resize_tap((float)y + resize.shift, resize.step_y, resize.source_height);
            const size_t start = pixel_index(left, y, job->width);
            for (int i = 0; i < count; i++) {
                const FlowVector flow = flow_resize_sample(&resize, columns[i], row);
                job->target[start + i] = job->added ? flow_sum(flow, job->added[start + i]) : flow;
            }
        }
    }
}

void CPU_STAGE(flow_resize)(Device *device, const FlowResizeJob *job) {
    thread_pool_run(device->pool, (size_t)job->height, BAND_ROWS, resize_band, job);
}
