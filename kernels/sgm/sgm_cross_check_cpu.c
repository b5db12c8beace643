// The median of both views, and the check of one against the other.
#include "kernels/sgm/filter_math.h"
#include "kernels/shared/median_math.h"

#include <string.h>

enum { ROWS_PER_TASK = 8 };

// The row, as disparities, with its end pixels repeated once.
static void load_row(const SgmFilterJob *job, bool right, int y, float *restrict padded) {
    const SgmParams params = job->params;
    const int width = job->width;
    const size_t start = pixel_index(0, clamp_int(y, 0, job->height - 1), width);
    for (int x = 0; right && x < width; x++)
        padded[x + 1] = candidate_disparity(&params, job->right_winners[start + (size_t)x]);
    if (!right)
        memcpy(padded + 1, job->spare + start, (size_t)width * sizeof *padded);
    padded[0] = padded[1];
    padded[width + 1] = padded[width];
}

static void filter_row(const SgmFilterJob *job, bool right, int y, float *restrict rows,
                       float *restrict out) {
    const int width = job->width, stride = width + 2;
    load_row(job, right, y, rows + stride);
    if (!job->params.median) {
        memcpy(out, rows + stride + 1, (size_t)width * sizeof *out);
        return;
    }
    load_row(job, right, y - 1, rows);
    load_row(job, right, y + 1, rows + 2 * stride);
    for (int x = 0; x < width; x++)
        out[x] = median_of_9(rows + x, rows + stride + x, rows + 2 * stride + x);
}

static void check_rows(const void *context, size_t begin, size_t end, size_t worker) {
    const SgmFilterJob *job = context;
    const int width = job->width;
    float *rows = job->row_scratch + worker * SGM_SCRATCH_ROWS * (size_t)(width + 2);
    float *right = rows + 3 * (width + 2);
    for (int y = (int)begin; y < (int)end; y++) {
        const size_t start = pixel_index(0, y, width);
        float *left = job->disparity + start;
        filter_row(job, false, y, rows, left);
        filter_row(job, true, y, rows, right);
        for (int x = 0; x < width; x++) {
            bool known = match_is_kept(job, x, y, left[x]);
            if (known && job->params.lr_tolerance >= 0) {
                const int whole = whole_disparity(left[x]), right_x = x - whole;
                known = right_x < 0 || right_x >= width ||
                        views_agree(&job->params, whole, right[right_x]);
            }
            if (!known)
                forget_pixel(job, start + (size_t)x);
        }
    }
}

void CPU_STAGE(sgm_cross_check)(Device *device, const SgmFilterJob *job) {
    thread_pool_run(device->pool, (size_t)job->height, ROWS_PER_TASK, check_rows, job);
}
