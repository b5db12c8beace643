// A window is summed in strips, each from top to bottom, with a vector lane per column. Columns
// LK_STRIP apart are then added up, so the order of additions is the same at any vector width.
#include "kernels/lk/lk_math.h"
#include "kernels/lk/lk_stages.h"

#include <string.h>

#ifdef __AVX2__
enum { LANES = 8 };
#else
enum { LANES = 4 };
#endif
enum { TRACKS_PER_TASK = 32 };

typedef float Floats __attribute__((vector_size(LANES * sizeof(float))));
typedef int32_t Mask __attribute__((vector_size(LANES * sizeof(float))));

typedef struct {
    float columns[LK_STRIP];
} Sum;

// Pixels of a level, read in place or from a copy.
typedef struct {
    const float *first;
    size_t stride;
} Block;

// The window in the earlier frame. Its planes have `stride` floats a row.
typedef struct {
    int side, stride;
    LkPlacement placement;
    float *grey; // with a margin of one sample, for the gradient
    float *slope_x, *slope_y;
    float *edge_copy; // for find_block()
} Window;

static inline Floats load(const float *from) {
    Floats values;
    memcpy(&values, from, sizeof values);
    return values;
}

static inline void store(float *to, Floats values) {
    memcpy(to, &values, sizeof values);
}

static inline Floats blend(Floats a, Floats b, float fraction) {
    return a + fraction * (b - a);
}

static inline Floats blend_along(const float *row, float fraction) {
    return blend(load(row), load(row + 1), fraction);
}

// Zeroes the lanes of the columns from `left` on that do not count.
static inline Floats keep_counted(Floats values, const LkSpan *span, int left) {
    static const float offsets[LK_STRIP] = {0, 1, 2, 3, 4, 5, 6, 7};
    const Floats columns = load(offsets) + (float)left;
    return (Floats)((Mask)values & (columns >= (float)span->begin) & (columns < (float)span->end));
}

static inline void add_columns(Sum *sum, Floats values, const LkSpan *span, int left) {
    float *columns = sum->columns + left % LK_STRIP;
    store(columns, load(columns) + keep_counted(values, span, left));
}

static inline float total(const Sum *sum) {
    const float *c = sum->columns;
    return ((c[0] + c[4]) + (c[2] + c[6])) + ((c[1] + c[5]) + (c[3] + c[7]));
}

// A block that crosses the level's edge is copied, with the edge pixels repeated.
static Block find_block(const PyramidLevel *level, int left, int top, int width, int height,
                        float *restrict copy) {
    if (left >= 0 && top >= 0 && left + width <= level->width && top + height <= level->height)
        return (Block){level->samples + pixel_index(left, top, level->width), (size_t)level->width};
    const int begin = clamp_int(-left, 0, width), end = clamp_int(level->width - left, 0, width);
    for (int y = 0; y < height; y++) {
        const float *row =
            level->samples + pixel_index(0, clamp_int(top + y, 0, level->height - 1), level->width);
        float *out = copy + pixel_index(0, y, width);
        for (int x = 0; x < begin; x++)
            out[x] = row[0];
        for (int x = begin; x < end; x++)
            out[x] = row[left + x];
        for (int x = end; x < width; x++)
            out[x] = row[level->width - 1];
    }
    return (Block){copy, (size_t)width};
}

static void sample_grey(const Window *window, const PyramidLevel *level) {
    const LkPlacement at = window->placement;
    const int side = window->side + 2, stride = window->stride;
    const Block block = find_block(level, at.x.origin - 1, at.y.origin - 1,
                                   round_up(side, LANES) + 1, side + 1, window->edge_copy);
    for (int left = 0; left < side; left += LANES) {
        const float *row = block.first + left;
        float *out = window->grey + left;
        Floats above = blend_along(row, at.x.fraction);
        for (int y = 0; y < side; y++, out += stride) {
            row += block.stride;
            const Floats below = blend_along(row, at.x.fraction);
            store(out, blend(above, below, at.y.fraction));
            above = below;
        }
    }
}

// What one row of `grey` gives to the two gradients.
typedef struct {
    Floats difference, smoothed;
} RowTerms;

static inline RowTerms row_terms(const float *row) {
    const Floats west = load(row), east = load(row + 2);
    return (RowTerms){east - west,
                      LK_SIDE_WEIGHT * (west + east) + LK_CENTRE_WEIGHT * load(row + 1)};
}

static LkTensor take_window(Window *window, const PyramidLevel *level, LkVector centre) {
    const LkPlacement at = window->placement = lk_place(centre, window->side, level);
    sample_grey(window, level);
    const int stride = window->stride;
    const float *grey = window->grey;
    float *slopes_x = window->slope_x, *slopes_y = window->slope_y;
    Sum sum_xx = {0}, sum_xy = {0}, sum_yy = {0};
    for (int left = 0; left < at.x.end; left += LANES) {
        size_t index = pixel_index(left, at.y.begin, stride);
        RowTerms above = row_terms(grey + index), middle = row_terms(grey + index + stride);
        Floats xx = {0}, xy = {0}, yy = {0};
        for (int y = at.y.begin; y < at.y.end; y++, index += stride) {
            const RowTerms below = row_terms(grey + index + 2 * stride);
            const Floats slope_x = LK_SIDE_WEIGHT * (above.difference + below.difference) +
                                   LK_CENTRE_WEIGHT * middle.difference;
            const Floats slope_y = below.smoothed - above.smoothed;
            store(slopes_x + index, slope_x);
            store(slopes_y + index, slope_y);
            xx += slope_x * slope_x;
            xy += slope_x * slope_y;
            yy += slope_y * slope_y;
            above = middle;
            middle = below;
        }
        add_columns(&sum_xx, xx, &at.x, left);
        add_columns(&sum_xy, xy, &at.x, left);
        add_columns(&sum_yy, yy, &at.x, left);
    }
    return (LkTensor){total(&sum_xx), total(&sum_xy), total(&sum_yy)};
}

typedef struct {
    LkVector mismatch;
    float residual;
} Comparison;

// Inlined, so that each caller pays only for the part that it uses.
PORTABLE Comparison compare(const Window *window, const PyramidLevel *level, LkVector centre) {
    const int side = window->side, stride = window->stride;
    const LkPlacement at = lk_place_later(centre, side, level, &window->placement);
    const int rows = max_int(at.y.end - at.y.begin, 0);
    const Block block = find_block(level, at.x.origin, at.y.origin + at.y.begin,
                                   round_up(side, LANES) + 1, rows + 1, window->edge_copy);
    const float *grey = window->grey + stride + 1;
    Sum sum_x = {0}, sum_y = {0}, sum_distance = {0};
    for (int left = 0; left < at.x.end; left += LANES) {
        size_t index = pixel_index(left, at.y.begin, stride);
        const float *row = block.first + left;
        Floats above = blend_along(row, at.x.fraction);
        Floats along_x = {0}, along_y = {0}, distance = {0};
        for (int y = 0; y < rows; y++, index += stride) {
            row += block.stride;
            const Floats below = blend_along(row, at.x.fraction);
            const Floats difference = load(grey + index) - blend(above, below, at.y.fraction);
            along_x += difference * load(window->slope_x + index);
            along_y += difference * load(window->slope_y + index);
            distance += (Floats)((Mask)difference & INT32_MAX);
            above = below;
        }
        add_columns(&sum_x, along_x, &at.x, left);
        add_columns(&sum_y, along_y, &at.x, left);
        add_columns(&sum_distance, distance, &at.x, left);
    }
    return (Comparison){{total(&sum_x), total(&sum_y)},
                        total(&sum_distance) / (float)lk_sample_count(&at)};
}

static LkTrack follow(const LkFollowJob *job, Window *window, const LkTrack *track) {
    const PyramidLevel *frame = &job->later.levels[0];
    LkStatus status = lk_admit(track, frame);
    if (status != LK_OK)
        return lk_ended(track, status);

    LkSearch search = {.position = lk_on_level(track, job->later.level_count)};
    for (int k = job->later.level_count - 1; k >= 0; k--) {
        const PyramidLevel *later = &job->later.levels[k];
        const LkTensor tensor = take_window(window, &job->earlier.levels[k], lk_on_level(track, k));
        search = lk_search_begin(search.position, tensor, &job->params, later);
        while (search.steps_left > 0)
            lk_search_step(&search, compare(window, later, search.position).mismatch, &job->params,
                           later);
    }
    status = lk_verdict(&search, frame);
    if (status != LK_OK)
        return lk_ended(track, status);
    return (LkTrack){search.position.x, search.position.y,
                     compare(window, frame, search.position).residual, LK_OK};
}

static void follow_tracks(const void *context, size_t begin, size_t end, size_t worker) {
    const LkFollowJob *job = context;
    const size_t plane = lk_scratch_plane_size(job->params.window);
    float *scratch = job->scratch + worker * LK_SCRATCH_PLANES * plane;
    // Lanes beyond the window read this, and must not meet values that are slow to compute with.
    memset(scratch, 0, plane * sizeof *scratch);
    Window window = {
        .side = job->params.window,
        .stride = round_up(job->params.window, LK_STRIP) + LK_STRIP,
        .grey = scratch,
        .slope_x = scratch + plane,
        .slope_y = scratch + 2 * plane,
        .edge_copy = scratch + 3 * plane,
    };
    for (size_t i = begin; i < end; i++)
        job->to[i] = follow(job, &window, &job->from[i]);
}

void CPU_STAGE(lk_follow)(Device *device, const LkFollowJob *job) {
    thread_pool_run(device->pool, job->count, TRACKS_PER_TASK, follow_tracks, job);
}
