// A row is fitted in spans that stay in the first-level cache: down the columns, then across.
#include "kernels/farneback/farneback_stages.h"
#include "kernels/farneback/fit_span.h"

enum { BAND_ROWS = 8, PADDED_SPAN = SPAN + 2 * FARNEBACK_MAX_POLY_N };

typedef struct {
    const FitFilters *filters;
    const ExpandLevel *level;
} LevelTask;

// From `radius` before the span to `radius` after it.
typedef struct {
    float mean[PADDED_SPAN], slope[PADDED_SPAN], curve[PADDED_SPAN];
} ColumnFits;

static inline ColumnFit get_column(const ColumnFits *columns, ptrdiff_t i) {
    return (ColumnFit){columns->mean[i], columns->slope[i], columns->curve[i]};
}

static inline void set_column(ColumnFits *columns, ptrdiff_t i, ColumnFit fit) {
    columns->mean[i] = fit.mean;
    columns->slope[i] = fit.slope;
    columns->curve[i] = fit.curve;
}

// The loops over one distance are not inlined, or gcc merges two into one that stays scalar.
static __attribute__((noinline)) void add_down(ColumnFits *restrict columns, int offset, int count,
                                               const FitFilters *filters, int distance,
                                               const float *above, const float *centre,
                                               const float *below) {
    for (int i = 0; i < count; i++)
        set_column(columns, offset + i,
                   column_fit_add(get_column(columns, offset + i), filters, distance, above[i],
                                  centre[i], below[i]));
}

static void fit_columns(ColumnFits *restrict columns, const FitFilters *filters,
                        const ExpandLevel *level, int left, int count, int y) {
    const int radius = filters->radius, origin = left - radius, padded = count + 2 * radius;
    const int first = max_int(origin, 0), end = min_int(origin + padded, level->width);
    const float *centre = level->image + pixel_index(0, y, level->width);
    for (int x = first; x < end; x++)
        set_column(columns, x - origin, column_fit_start(filters, centre[x]));
    for (int distance = 1; distance <= radius; distance++) {
        const float *above = level->image + pixel_index(0, max_int(y - distance, 0), level->width);
        const float *below =
            level->image + pixel_index(0, min_int(y + distance, level->height - 1), level->width);
        add_down(columns, first - origin, end - first, filters, distance, above + first,
                 centre + first, below + first);
    }
    for (int i = 0; i < first - origin; i++)
        set_column(columns, i, get_column(columns, first - origin));
    for (int i = end - origin; i < padded; i++)
        set_column(columns, i, get_column(columns, end - origin - 1));
}

static __attribute__((noinline)) void add_across(FitSpan *restrict fits, const FitFilters *filters,
                                                 const ColumnFits *columns, int count,
                                                 int distance) {
    const ptrdiff_t radius = filters->radius;
    for (int i = 0; i < count; i++)
        fit_span_set(fits, i,
                     fit_add(fit_span_get(fits, i), filters, distance,
                             get_column(columns, i + radius - distance), columns->mean[i + radius],
                             get_column(columns, i + radius + distance)));
}

static void fit_across(FitSpan *restrict fits, const FitFilters *filters, const ColumnFits *columns,
                       int count) {
    const int radius = filters->radius;
    for (int i = 0; i < count; i++)
        fit_span_set(fits, i, fit_start(filters, get_column(columns, i + radius)));
    for (int distance = 1; distance <= radius; distance++)
        add_across(fits, filters, columns, count, distance);
}

static void store_fits(AxisTerms *restrict axes, float *restrict xy, const FitSpan *fits,
                       int count) {
    for (int i = 0; i < count; i++) {
        axes[i] = (AxisTerms){fits->x[i], fits->y[i], fits->xx[i], fits->yy[i]};
        xy[i] = fits->xy[i];
    }
}

static void expand_band(const void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const LevelTask *task = context;
    const ExpandLevel *level = task->level;
    const FitFilters filters = *task->filters;
    ColumnFits columns;
    FitSpan fits;
    for (int y = (int)begin; y < (int)end; y++) {
        for (int left = 0; left < level->width; left += SPAN) {
            const int count = min_int(SPAN, level->width - left);
            const size_t start = pixel_index(left, y, level->width);
            fit_columns(&columns, &filters, level, left, count, y);
            fit_across(&fits, &filters, &columns, count);
            store_fits(level->expansion.axes + start, level->expansion.xy + start, &fits, count);
        }
    }
}

void CPU_STAGE(farneback_expand)(Device *device, const ExpandJob *job) {
    for (int i = 0; i < job->level_count; i++) {
        const LevelTask task = {&job->filters, &job->levels[i]};
        thread_pool_run(device->pool, (size_t)task.level->height, BAND_ROWS, expand_band, &task);
    }
}
