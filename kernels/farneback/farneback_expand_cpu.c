// A row is fitted in spans that stay in the first-level cache: down the columns, then across.
#include "kernels/farneback/farneback_stages.h"
#include "kernels/farneback/fit_span_cpu.h"

enum { BAND_ROWS = 8, PADDED_SPAN = SPAN + 2 * FARNEBACK_MAX_POLY_N };
enum { DEFAULT_RADIUS = 3, CLASSIC_RADIUS = 5 }; // the presets' poly_n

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

PORTABLE void fit_columns(ColumnFits *restrict columns, const FitFilters *filters, int radius,
                          const ExpandLevel *level, int left, int count, int y) {
    const int origin = left - radius, padded = count + 2 * radius;
    const int first = max_int(origin, 0), end = min_int(origin + padded, level->width);
    const float *rows[2 * FARNEBACK_MAX_POLY_N + 1], **centre = rows + radius;
    for (int j = -radius; j <= radius; j++)
        centre[j] =
            level->image + pixel_index(0, clamp_int(y + j, 0, level->height - 1), level->width);
    for (int x = first; x < end; x++) {
        ColumnFit fit = column_fit_start(filters, centre[0][x]);
        UNROLLED
        for (int j = 1; j <= radius; j++)
            fit = column_fit_add(fit, filters, j, centre[-j][x], centre[0][x], centre[j][x]);
        set_column(columns, x - origin, fit);
    }
    for (int i = 0; i < first - origin; i++)
        set_column(columns, i, get_column(columns, first - origin));
    for (int i = end - origin; i < padded; i++)
        set_column(columns, i, get_column(columns, end - origin - 1));
}

// The loops vectorise only with `radius` a constant. It may exceed the filters' own, as their
// further weights are 0.
PORTABLE void fit_span(FitSpan *restrict fits, const FitFilters *filters, int radius,
                       const ExpandLevel *level, int left, int count, int y) {
    ColumnFits columns;
    fit_columns(&columns, filters, radius, level, left, count, y);
    for (int i = 0; i < count; i++) {
        const int centre = i + radius;
        Fit fit = fit_start(filters, get_column(&columns, centre));
        UNROLLED
        for (int j = 1; j <= radius; j++)
            fit = fit_add(fit, filters, j, get_column(&columns, centre - j), columns.mean[centre],
                          get_column(&columns, centre + j));
        fit_span_set(fits, i, fit);
    }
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
    FitSpan fits;
    for (int y = (int)begin; y < (int)end; y++) {
        for (int left = 0; left < level->width; left += SPAN) {
            const int count = min_int(SPAN, level->width - left);
            const size_t start = pixel_index(left, y, level->width);
            if (filters.radius <= DEFAULT_RADIUS)
                fit_span(&fits, &filters, DEFAULT_RADIUS, level, left, count, y);
            else if (filters.radius <= CLASSIC_RADIUS)
                fit_span(&fits, &filters, CLASSIC_RADIUS, level, left, count, y);
            else
                fit_span(&fits, &filters, FARNEBACK_MAX_POLY_N, level, left, count, y);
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
