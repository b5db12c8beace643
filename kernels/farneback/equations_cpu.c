// Three loops, so that the scattered reads in the second do not keep the others from vectorising.
#include "kernels/farneback/equations_cpu.h"

#include "kernels/farneback/fit_span.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

enum { GROUP = 8 }; // pixels whose fits are gathered together

typedef struct {
    int left, y, count;
    float u[SPAN], v[SPAN];
    int corner[SPAN];
    float across[SPAN], down[SPAN];
    FitSpan from, to;
} Span;

static void find_landings(Span *restrict span, const UpdateJob *job) {
    const int width = job->width, height = job->height;
    const int left = span->left, y = span->y, count = span->count;
    const FlowVector *flows = job->flow + pixel_index(left, y, width);
    for (int i = 0; i < count; i++) {
        const FlowVector flow = {flows[i].u, flows[i].v};
        const Landing landing = find_landing(left + i, y, flow, width, height);
        span->u[i] = flow.u;
        span->v[i] = flow.v;
        span->corner[i] = landing.corner;
        span->across[i] = landing.across;
        span->down[i] = landing.down;
    }
}

typedef float AxisVector __attribute__((vector_size(sizeof(AxisTerms)), may_alias));

// sample_fit() with the four axis terms in one register. `from` starts at the span.
static inline void gather_pixel(Span *span, Expansion from, Expansion to, ptrdiff_t width, int i) {
    const float across = span->across[i], down = span->down[i];
    const AxisVector *axes = (const AxisVector *)to.axes + span->corner[i];
    const AxisVector left = axes[0] + down * (axes[width] - axes[0]);
    const AxisVector right = axes[1] + down * (axes[width + 1] - axes[1]);
    const AxisVector terms = left + across * (right - left);
    const float *xy = to.xy + span->corner[i];
    const float term_xy =
        blend(blend(xy[0], xy[width], down), blend(xy[1], xy[width + 1], down), across);
    fit_span_set(&span->to, i, (Fit){{terms[0], terms[1], terms[2], terms[3]}, term_xy});
    fit_span_set(&span->from, i, fit_at(from, i));
}

#ifdef __AVX2__
// A register holds the axis terms of pixels k and k + 4, so every shuffle stays within its half.
static inline __m256 load_terms(const AxisTerms *low, const AxisTerms *high) {
    return _mm256_loadu2_m128(&high->x, &low->x);
}

static inline void store_terms(FitSpan *fits, int i, const __m256 terms[4]) {
    const __m256 slopes01 = _mm256_unpacklo_ps(terms[0], terms[1]);
    const __m256 slopes23 = _mm256_unpacklo_ps(terms[2], terms[3]);
    const __m256 curves01 = _mm256_unpackhi_ps(terms[0], terms[1]);
    const __m256 curves23 = _mm256_unpackhi_ps(terms[2], terms[3]);
    _mm256_storeu_ps(fits->x + i, _mm256_shuffle_ps(slopes01, slopes23, _MM_SHUFFLE(1, 0, 1, 0)));
    _mm256_storeu_ps(fits->y + i, _mm256_shuffle_ps(slopes01, slopes23, _MM_SHUFFLE(3, 2, 3, 2)));
    _mm256_storeu_ps(fits->xx + i, _mm256_shuffle_ps(curves01, curves23, _MM_SHUFFLE(1, 0, 1, 0)));
    _mm256_storeu_ps(fits->yy + i, _mm256_shuffle_ps(curves01, curves23, _MM_SHUFFLE(3, 2, 3, 2)));
}

static inline __m256 blend_lanes(__m256 a, __m256 b, __m256 share) {
    return a + share * (b - a);
}

static inline __m128 load_two_pairs(const float *row, const int *corner) {
    return _mm_loadh_pi(_mm_castsi128_ps(_mm_loadu_si64(row + corner[0])),
                        (const __m64 *)(row + corner[1]));
}

// The samples at 8 corners, and those to their right.
static inline void load_pairs(__m256 *left, __m256 *right, const float *row, const int *corner) {
    const __m256 a = _mm256_set_m128(load_two_pairs(row, corner + 4), load_two_pairs(row, corner));
    const __m256 b =
        _mm256_set_m128(load_two_pairs(row, corner + 6), load_two_pairs(row, corner + 2));
    *left = _mm256_shuffle_ps(a, b, _MM_SHUFFLE(2, 0, 2, 0));
    *right = _mm256_shuffle_ps(a, b, _MM_SHUFFLE(3, 1, 3, 1));
}

static inline void gather_group(Span *span, Expansion from, Expansion to, ptrdiff_t width, int i) {
    const __m256 across = _mm256_loadu_ps(span->across + i), down = _mm256_loadu_ps(span->down + i);
    const int *corner = span->corner + i;
    __m256 terms[4];
    for (int k = 0; k < 4; k++) {
        const AxisTerms *low = to.axes + corner[k], *high = to.axes + corner[k + 4];
        const __m256 own_down = _mm256_permutevar_ps(down, _mm256_set1_epi32(k));
        const __m256 left =
            blend_lanes(load_terms(low, high), load_terms(low + width, high + width), own_down);
        const __m256 right = blend_lanes(load_terms(low + 1, high + 1),
                                         load_terms(low + width + 1, high + width + 1), own_down);
        terms[k] = blend_lanes(left, right, _mm256_permutevar_ps(across, _mm256_set1_epi32(k)));
    }
    __m256 upper_left, upper_right, lower_left, lower_right;
    load_pairs(&upper_left, &upper_right, to.xy, corner);
    load_pairs(&lower_left, &lower_right, to.xy + width, corner);
    store_terms(&span->to, i, terms);
    _mm256_storeu_ps(span->to.xy + i,
                     blend_lanes(blend_lanes(upper_left, lower_left, down),
                                 blend_lanes(upper_right, lower_right, down), across));

    for (int k = 0; k < 4; k++)
        terms[k] = load_terms(from.axes + i + k, from.axes + i + k + 4);
    store_terms(&span->from, i, terms);
    _mm256_storeu_ps(span->from.xy + i, _mm256_loadu_ps(from.xy + i));
}
#else
static inline void gather_group(Span *span, Expansion from, Expansion to, ptrdiff_t width, int i) {
    for (int k = 0; k < GROUP; k++)
        gather_pixel(span, from, to, width, i + k);
}
#endif

static inline void prefetch_group(Expansion expansion, ptrdiff_t index) {
    __builtin_prefetch(expansion.axes + index);
    __builtin_prefetch((const char *)(expansion.axes + index) + GROUP / 2 * sizeof(AxisTerms));
    __builtin_prefetch(expansion.xy + index);
}

// A tile's rows are too short for the hardware to fetch ahead, so this asks for the next one's.
static void gather_fits(Span *restrict span, const UpdateJob *job) {
    const ptrdiff_t width = job->width, last_group = width * job->height - GROUP;
    const ptrdiff_t start = span->y * width + span->left;
    const ptrdiff_t below = span->y + 1 < job->height ? width : 0;
    const Expansion from = {job->from.axes + start, job->from.xy + start}, to = job->to;
    const FlowVector *flows = job->flow + start;
    int i = 0;
    for (; i + GROUP <= span->count; i += GROUP) {
        const ptrdiff_t ahead = span->corner[i] + 2 * width;
        prefetch_group(to, ahead < last_group ? ahead : last_group);
        prefetch_group(from, below + i);
        __builtin_prefetch(flows + below + i);
        gather_group(span, from, to, width, i);
    }
    for (; i < span->count; i++)
        gather_pixel(span, from, to, width, i);
}

static void make_span(EquationRow *restrict row, int offset, const Span *span,
                      const UpdateJob *job) {
    const int width = job->width, height = job->height;
    const int left = span->left, y = span->y, count = span->count;
    const float row_trust = axis_trust(y, height);
    for (int i = 0; i < count; i++) {
        const FlowVector flow = {span->u[i], span->v[i]};
        const Equations equations =
            make_equations(fit_span_get(&span->from, i), fit_span_get(&span->to, i),
                           lands_inside(left + i, y, flow, width, height), flow,
                           row_trust * axis_trust(left + i, width));
        for (int term = 0; term < EQUATION_TERMS; term++)
            row->terms[term][offset + i] = equations.terms[term];
    }
}

void make_equation_row(EquationRow *row, const UpdateJob *job, int left, int count, int y) {
    const int first = max_int(left, 0), end = min_int(left + count, job->width);
    Span span;
    span.y = y;
    for (span.left = first; span.left < end; span.left += SPAN) {
        span.count = min_int(SPAN, end - span.left);
        find_landings(&span, job);
        gather_fits(&span, job);
        make_span(row, span.left - left, &span, job);
    }
    for (int term = 0; term < EQUATION_TERMS; term++) {
        float *terms = row->terms[term];
        for (int i = 0; i < first - left; i++)
            terms[i] = terms[first - left];
        for (int i = end - left; i < count; i++)
            terms[i] = terms[end - left - 1];
    }
}
