// Removes small regions. Runs of a row are joined by union-find: within bands of rows on all
// threads, then across the seams on one.
#include "kernels/sgm/filter_math.h"

enum { BAND_ROWS = 32 };

// A pixel holds its parent's index, and a root the negated size of its region.
static int32_t *parents_of(const SgmFilterJob *job) {
    return (int32_t *)job->right_winners;
}

static int32_t find_root(const int32_t *parents, int32_t pixel) {
    while (parents[pixel] >= 0)
        pixel = parents[pixel];
    return pixel;
}

// The larger region's root survives, which keeps the trees shallow.
static void unite(int32_t *parents, int32_t a, int32_t b) {
    a = find_root(parents, a);
    b = find_root(parents, b);
    if (a == b)
        return;
    const int32_t larger = parents[a] < parents[b] ? a : b, smaller = a + b - larger;
    parents[larger] += parents[smaller];
    parents[smaller] = larger;
}

static void join_to_row_above(const SgmFilterJob *job, int y) {
    const int width = job->width;
    const int32_t start = (int32_t)pixel_index(0, y, width);
    const float *row = job->disparity + start, *above = row - width,
                step = job->params.speckle_step;
    bool joined = false; // the pixel before was joined upward
    for (int x = 0; x < width; x++) {
        const bool joins = same_region(row[x], above[x], step);
        if (joins && !(joined && same_region(row[x], row[x - 1], step) &&
                       same_region(above[x], above[x - 1], step)))
            unite(parents_of(job), start + x, start + x - width);
        joined = joins;
    }
}

static void label_band(const void *context, size_t begin, size_t end, size_t worker) {
    const SgmFilterJob *job = context;
    const float step = job->params.speckle_step;
    int32_t *parents = parents_of(job);
    (void)worker;
    for (int y = (int)begin; y < (int)end; y++) {
        const int32_t start = (int32_t)pixel_index(0, y, job->width), stop = start + job->width;
        for (int32_t head = start, next; head < stop; head = next) {
            for (next = head + 1;
                 next < stop && same_region(job->disparity[next], job->disparity[next - 1], step);
                 next++)
                parents[next] = head;
            parents[head] = head - next;
        }
        if (y > (int)begin)
            join_to_row_above(job, y);
    }
}

static void remove_small(const void *context, size_t begin, size_t end, size_t worker) {
    const SgmFilterJob *job = context;
    const int32_t *parents = parents_of(job);
    (void)worker;
    int32_t head = -1;
    bool small = false;
    for (size_t i = begin * (size_t)job->width; i < end * (size_t)job->width; i++) {
        if (head < 0 || parents[i] != head) {
            head = (int32_t)i;
            small = -parents[find_root(parents, head)] < job->params.speckle_size;
        }
        if (small)
            forget_pixel(job, i);
    }
}

void CPU_STAGE(sgm_despeckle)(Device *device, const SgmFilterJob *job) {
    thread_pool_run(device->pool, (size_t)job->height, BAND_ROWS, label_band, job);
    for (int y = BAND_ROWS; y < job->height; y += BAND_ROWS)
        join_to_row_above(job, y);
    thread_pool_run(device->pool, (size_t)job->height, BAND_ROWS, remove_small, job);
}
