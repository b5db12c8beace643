// Fills holes along the rows, and then rows that have nothing to fill from.
#include "kernels/sgm/filter_math.h"

enum { ROWS_PER_TASK = 16 };

static void fill_rows(const void *context, size_t begin, size_t end, size_t worker) {
    const SgmFilterJob *job = context;
    (void)worker;
    for (int y = (int)begin; y < (int)end; y++) {
        const float *row = job->disparity + pixel_index(0, y, job->width);
        float *filled = job->spare + pixel_index(0, y, job->width);
        float nearest = SGM_UNKNOWN;
        for (int x = 0; x < job->width; x++)
            filled[x] = nearest = row[x] != SGM_UNKNOWN ? row[x] : nearest;
        nearest = SGM_UNKNOWN;
        for (int x = job->width - 1; x >= 0; x--) {
            nearest = row[x] != SGM_UNKNOWN ? row[x] : nearest;
            filled[x] = lesser(filled[x], nearest);
        }
    }
}

static void copy_back(const void *context, size_t begin, size_t end, size_t worker) {
    const SgmFilterJob *job = context;
    (void)worker;
    for (int y = (int)begin; y < (int)end; y++) {
        const int source = nearest_filled_row(job, y);
        for (int x = 0; x < job->width; x++)
            copy_filled_pixel(job, x, y, source);
    }
}

void CPU_STAGE(sgm_fill)(Device *device, const SgmFilterJob *job) {
    thread_pool_run(device->pool, (size_t)job->height, ROWS_PER_TASK, fill_rows, job);
    thread_pool_run(device->pool, (size_t)job->height, ROWS_PER_TASK, copy_back, job);
}
