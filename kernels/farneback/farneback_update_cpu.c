// Three loops, so that the scattered reads in the second do not keep the others from vectorising.
#include "kernels/farneback/fit_span_cpu.h"
#include "kernels/farneback/groups_cpu.h"
#include "kernels/farneback/update_math.h"
#include "kernels/farneback/window_cpu.h"

typedef struct __attribute__((aligned(32))) {
    float u[SPAN], v[SPAN], trust[SPAN];
    int corner[SPAN];
    float across[SPAN], down[SPAN];
    float up[SPAN];     // 1 - down
    int stand_in[SPAN]; // all ones where the second frame's fit is made up
    FitSpan pairs;
} Span;

static void split_flows(Span *restrict span, const FlowVector *flows, int count) {
    int i = 0;
#ifdef __AVX2__ // gcc would shuffle across halves, which is slow on some processors
    for (; i + GROUP <= count; i += GROUP) {
        const Pairs group = load_flows(flows + i);
        _mm256_storeu_ps(span->u + i, group.x);
        _mm256_storeu_ps(span->v + i, group.y);
    }
#endif
    for (; i < count; i++) {
        span->u[i] = flows[i].u;
        span->v[i] = flows[i].v;
    }
}

PORTABLE void find_landings(Span *restrict span, const RefineJob *job, Stretch stretch,
                            bool skip_outside) {
    const int width = job->width, height = job->height;
    const Place last = last_place(width, height);
    for (int i = 0; i < stretch.count; i++) {
        const FlowVector flow = {span->u[i], span->v[i]};
        const Place start = {(float)(stretch.left + i), (float)stretch.y};
        const Place end = move_place(start, flow);
        const Landing landing = find_landing(end, width, height);
        span->trust[i] = skip_outside ? vector_trust(start, end, last)
                                      : classic_trust(stretch.left + i, stretch.y, width, height);
        span->corner[i] = landing.corner;
        span->across[i] = landing.across;
        span->down[i] = landing.down;
        span->up[i] = 1 - landing.down;
        span->stand_in[i] = !skip_outside && distance_to_edge(end, last) < 0 ? -1 : 0;
    }
}

typedef float AxisVector __attribute__((vector_size(sizeof(AxisTerms)), may_alias));

// sample_fit() with the four axis terms in one register. `from` starts at the span.
static inline void gather_pixel(Span *span, Expansion from, Expansion to, ptrdiff_t width, int i) {
    const Fit first = fit_at(from, i);
    if (span->stand_in[i]) {
        fit_span_set(&span->pairs, i, pair_fits(first, without_slope(first)));
        return;
    }
    const float across = span->across[i], down = span->down[i], up = span->up[i];
    const AxisVector *axes = (const AxisVector *)to.axes + span->corner[i];
    const AxisVector left = down * axes[width] + up * axes[0];
    const AxisVector right = down * axes[width + 1] + up * axes[1];
    const AxisVector terms = across * right + (1 - across) * left;
    const float *xy = to.xy + span->corner[i];
    const Fit second = {
        {terms[0], terms[1], terms[2], terms[3]},
        blend(blend(xy[0], xy[width], down), blend(xy[1], xy[width + 1], down), across)};
    fit_span_set(&span->pairs, i, pair_fits(first, second));
}

#ifdef __AVX2__
static inline __m256 blend_lanes(__m256 a, __m256 b, __m256 share) {
    return share * b + (1 - share) * a;
}

// The axis terms of a pixel's left and right neighbours, each blended down its column.
static inline __m256 blend_columns(const Span *span, Expansion to, ptrdiff_t width, int i) {
    const AxisTerms *upper = to.axes + span->corner[i];
    return _mm256_broadcast_ss(span->down + i) * _mm256_loadu_ps(&upper[width].x) +
           _mm256_broadcast_ss(span->up + i) * _mm256_loadu_ps(&upper->x);
}

// A register holds the axis terms of pixels k and k + 4, so every shuffle stays within its half.
static inline void store_axes(FitSpan *fits, int i, const __m256 terms[4]) {
    const __m256 slopes01 = _mm256_unpacklo_ps(terms[0], terms[1]);
    const __m256 slopes23 = _mm256_unpacklo_ps(terms[2], terms[3]);
    const __m256 curves01 = _mm256_unpackhi_ps(terms[0], terms[1]);
    const __m256 curves23 = _mm256_unpackhi_ps(terms[2], terms[3]);
    _mm256_storeu_ps(fits->x + i, _mm256_shuffle_ps(slopes01, slopes23, _MM_SHUFFLE(1, 0, 1, 0)));
    _mm256_storeu_ps(fits->y + i, _mm256_shuffle_ps(slopes01, slopes23, _MM_SHUFFLE(3, 2, 3, 2)));
    _mm256_storeu_ps(fits->xx + i, _mm256_shuffle_ps(curves01, curves23, _MM_SHUFFLE(1, 0, 1, 0)));
    _mm256_storeu_ps(fits->yy + i, _mm256_shuffle_ps(curves01, curves23, _MM_SHUFFLE(3, 2, 3, 2)));
}

// Declines a group that needs a stand-in, which is rare.
static inline bool gather_group(Span *span, Expansion from, Expansion to, ptrdiff_t width, int i) {
    if (_mm256_movemask_ps(_mm256_loadu_ps((const float *)(span->stand_in + i))))
        return false;
    const __m256 across = _mm256_loadu_ps(span->across + i), down = _mm256_loadu_ps(span->down + i);
    const Pairs upper = gather_pairs(to.xy, 1, span->corner + i);
    const Pairs lower = gather_pairs(to.xy + width, 1, span->corner + i);
    const __m256 xy = blend_lanes(blend_lanes(upper.x, lower.x, down),
                                  blend_lanes(upper.y, lower.y, down), across);

    const __m256 slope_signs = _mm256_setr_ps(-0.0f, -0.0f, 0, 0, -0.0f, -0.0f, 0, 0);
    __m256 pairs[4];
    for (int k = 0; k < 4; k++) {
        const __m256 low = blend_columns(span, to, width, i + k);
        const __m256 high = blend_columns(span, to, width, i + k + 4);
        const __m256 second = blend_lanes(_mm256_permute2f128_ps(low, high, 0x20),
                                          _mm256_permute2f128_ps(low, high, 0x31),
                                          _mm256_permutevar_ps(across, _mm256_set1_epi32(k)));
        pairs[k] = _mm256_loadu2_m128(&from.axes[i + k + 4].x, &from.axes[i + k].x) +
                   _mm256_xor_ps(second, slope_signs);
    }
    store_axes(&span->pairs, i, pairs);
    _mm256_storeu_ps(span->pairs.xy + i, _mm256_loadu_ps(from.xy + i) + xy);
    return true;
}
#endif

static void gather_fits(Span *restrict span, const RefineJob *job, Stretch stretch) {
    const ptrdiff_t width = job->width, last_group = width * job->height - GROUP;
    const ptrdiff_t start = stretch.y * width + stretch.left;
    const Expansion from = {job->from.axes + start, job->from.xy + start}, to = job->to;
    const ptrdiff_t next_row = stretch.y + 1 < job->height ? width : 0;
    const FlowVector *flows = job->flow + start, *refined = job->refined + start;
    int i = 0;
    for (; i + GROUP <= stretch.count; i += GROUP) {
        const ptrdiff_t below = span->corner[i] + 2 * width;
        const ptrdiff_t ahead = below < last_group ? below : last_group; // for the next row
        prefetch_axes(to.axes + ahead);
        __builtin_prefetch(to.xy + ahead);
        prefetch_axes(from.axes + next_row + i);
        __builtin_prefetch(from.xy + next_row + i);
        __builtin_prefetch(flows + next_row + i);
        __builtin_prefetch(refined + i);
#ifdef __AVX2__
        if (gather_group(span, from, to, width, i))
            continue;
#endif
        for (int k = 0; k < GROUP; k++)
            gather_pixel(span, from, to, width, i + k);
    }
    for (; i < stretch.count; i++)
        gather_pixel(span, from, to, width, i);
}

static void make_equation_span(TermRow *restrict row, int offset, const RefineJob *job,
                               Stretch stretch) {
    Span span;
    split_flows(&span, job->flow + pixel_index(stretch.left, stretch.y, job->width), stretch.count);
    if (job->skip_outside)
        find_landings(&span, job, stretch, true);
    else
        find_landings(&span, job, stretch, false);
    gather_fits(&span, job, stretch);
    const float inertia = job->inertia;
    for (int i = 0; i < stretch.count; i++) {
        const Terms equations =
            make_equations(fit_span_get(&span.pairs, i), (FlowVector){span.u[i], span.v[i]},
                           span.trust[i], inertia);
        for (int term = 0; term < TERM_COUNT; term++)
            row->terms[term][offset + i] = equations.values[term];
    }
}

static void solve_stretch(const SumRow *restrict sums, const RefineJob *job, Stretch stretch) {
    FlowVector *flows = job->refined + pixel_index(stretch.left, stretch.y, job->width);
    const float damping = job->window.damping;
    for (int i = 0; i < stretch.count; i++) {
        const FlowVector flow = solve_equations(sums_at(sums, i), damping);
        flows[i].u = flow.u;
        flows[i].v = flow.v;
    }
}

void CPU_STAGE(farneback_update)(Device *device, const RefineJob *job) {
    refine_level(device, job, &(Refinement){make_equation_span, solve_stretch}, job->iterations);
}
