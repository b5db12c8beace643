// The propagation's terms and its choice, for the walk of window_cpu.h.
#include "kernels/farneback/fit_span_cpu.h"
#include "kernels/farneback/groups_cpu.h"
#include "kernels/farneback/propagate_math.h"
#include "kernels/farneback/window_cpu.h"
#include "kernels/shared/rows_cpu.h"

// The vectors that a candidate offers to a stretch. They are copied only where an edge repeats.
static const FlowVector *find_offers(FlowVector *copy, const RefineJob *job, Stretch stretch,
                                     int candidate) {
    const int y =
        clamp_int(stretch.y + candidate_shift_y(candidate, job->reach), 0, job->height - 1);
    const FlowVector *row = job->flow + pixel_index(0, y, job->width);
    const int first = stretch.left + candidate_shift_x(candidate, job->reach);
    if (first >= 0 && first + stretch.count <= job->width)
        return row + first;
    copy_span_clamped((float *)copy, (const float *)row, job->width,
                      clamp_int(first, 1 - stretch.count, job->width - 1), stretch.count, 2);
    return copy;
}

#ifdef __AVX2__
static inline Pairs gather_slopes(const AxisTerms *axes, const int *pixels) {
    return gather_pairs(&axes->x, sizeof *axes / sizeof axes->x, pixels);
}

static inline __m256 magnitudes(__m256 values) {
    return _mm256_andnot_ps(_mm256_set1_ps(-0.0f), values);
}

static inline __m256 clamp_lanes(__m256 values, float most) {
    return _mm256_min_ps(_mm256_max_ps(values, _mm256_setzero_ps()), _mm256_set1_ps(most));
}

typedef struct __attribute__((aligned(32))) {
    int pixels[GROUP];
    __m256 inside;
} GroupEnds;

// nearest_pixel() for a group from (x, y) on.
static inline GroupEnds find_ends(const FlowVector *flows, int x, int y, int width, int height) {
    const Place last = last_place(width, height);
    const Pairs flow = load_flows(flows);
    const __m256 end_x = ((float)x + _mm256_setr_ps(0, 1, 2, 3, 4, 5, 6, 7)) + flow.x;
    const __m256 end_y = (float)y + flow.y;
    const __m256 near_x = clamp_lanes(end_x, last.x), near_y = clamp_lanes(end_y, last.y);
    const __m256i rows =
        _mm256_mullo_epi32(_mm256_cvttps_epi32(near_y + 0.5f), _mm256_set1_epi32(width));
    GroupEnds ends;
    _mm256_store_si256((__m256i *)ends.pixels,
                       _mm256_add_epi32(rows, _mm256_cvttps_epi32(near_x + 0.5f)));
    ends.inside = _mm256_and_ps(_mm256_cmp_ps(near_x, end_x, _CMP_EQ_OQ),
                                _mm256_cmp_ps(near_y, end_y, _CMP_EQ_OQ));
    return ends;
}

// The plain loop below for whole groups, which compilers do not vectorise well. Returns how many
// pixels it did.
static int mismatch_groups(TermRow *restrict row, int offset, const RefineJob *job, Stretch stretch,
                           const FlowVector *const *offers) {
    const int width = job->width, height = job->height, groups = stretch.count / GROUP;
    GroupEnds ends[SPAN / GROUP][TERM_COUNT];
    for (int candidate = 0; candidate < TERM_COUNT; candidate++)
        for (int i = 0; i < groups * GROUP; i += GROUP)
            ends[i / GROUP][candidate] =
                find_ends(offers[candidate] + i, stretch.left + i, stretch.y, width, height);

    const ptrdiff_t below = stretch.y + 1 < height ? width : 0;
    const AxisTerms *first = job->from.axes + pixel_index(stretch.left, stretch.y, width);
    const Expansion second = job->to;
    const ptrdiff_t last_group = (ptrdiff_t)width * height - GROUP;
    for (int i = 0; i < groups * GROUP; i += GROUP) {
        const GroupEnds *end = ends[i / GROUP];
        const ptrdiff_t ahead = (ptrdiff_t)end[OWN].pixels[0] + width;
        prefetch_axes(second.axes + (ahead < last_group ? ahead : last_group));
        prefetch_axes(first + below + i);
        const Pairs from = gather_slopes(first + i, (const int[GROUP]){0, 1, 2, 3, 4, 5, 6, 7});
        const __m256 leaving = LEAVING_SHARE * (magnitudes(from.x) + magnitudes(from.y));
        for (int candidate = 0; candidate < TERM_COUNT; candidate++) {
            const Pairs to = gather_slopes(second.axes, end[candidate].pixels);
            const __m256 staying = magnitudes(from.x - to.x) + magnitudes(from.y - to.y);
            _mm256_storeu_ps(row->terms[candidate] + offset + i,
                             _mm256_blendv_ps(leaving, staying, end[candidate].inside));
        }
    }
    return groups * GROUP;
}
#endif

static void make_mismatches(TermRow *restrict row, int offset, const RefineJob *job,
                            Stretch stretch) {
    FlowVector copies[TERM_COUNT][SPAN];
    const FlowVector *offers[TERM_COUNT];
    for (int candidate = 0; candidate < TERM_COUNT; candidate++)
        offers[candidate] = find_offers(copies[candidate], job, stretch, candidate);
    int i = 0;
#ifdef __AVX2__
    i = mismatch_groups(row, offset, job, stretch, offers);
#endif
    for (; i < stretch.count; i++)
        for (int candidate = 0; candidate < TERM_COUNT; candidate++)
            row->terms[candidate][offset + i] =
                mismatch(job->from, job->to, stretch.left + i, stretch.y, offers[candidate][i],
                         job->width, job->height);
}

static void take_best(const SumRow *sums, const RefineJob *job, Stretch stretch) {
    const int width = job->width, height = job->height, reach = job->reach;
    int sources[WINDOW_STRIP_COLUMNS];
    for (int i = 0; i < stretch.count; i++)
        sources[i] = best_candidate(sums_at(sums, i));
    for (int i = 0; i < stretch.count; i++)
        sources[i] = candidate_pixel(sources[i], stretch.left + i, stretch.y, reach, width, height);
    const FlowVector *flow = job->flow;
    FlowVector *refined = job->refined + pixel_index(stretch.left, stretch.y, width);
    for (int i = 0; i < stretch.count; i++)
        refined[i] = flow[sources[i]];
    const FlowVector *own = flow + pixel_index(stretch.left, stretch.y, width);
    for (int i = 0; i < stretch.count; i++) {
        const FlowVector taken = accept_offer((FlowVector){own[i].u, own[i].v},
                                              (FlowVector){refined[i].u, refined[i].v});
        refined[i].u = taken.u;
        refined[i].v = taken.v;
    }
}

void CPU_STAGE(farneback_propagate)(Device *device, const RefineJob *job) {
    refine_level(device, job, &(Refinement){make_mismatches, take_best}, 1);
}
