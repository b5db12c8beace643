// The fits of a stretch of a row with an array per term, which is how the CPU's loops vectorise.
#pragma once

#include "kernels/farneback/expand_math.h"

enum { SPAN = 176 }; // keeps a few such arrays in the first-level cache

typedef struct {
    float x[SPAN], y[SPAN], xx[SPAN], yy[SPAN], xy[SPAN];
} FitSpan;

static inline Fit fit_span_get(const FitSpan *fits, int i) {
    return (Fit){{fits->x[i], fits->y[i], fits->xx[i], fits->yy[i]}, fits->xy[i]};
}

static inline void fit_span_set(FitSpan *fits, int i, Fit fit) {
    fits->x[i] = fit.axes.x;
    fits->y[i] = fit.axes.y;
    fits->xx[i] = fit.axes.xx;
    fits->yy[i] = fit.axes.yy;
    fits->xy[i] = fit.xy;
}
