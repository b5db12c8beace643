// Each worker follows whole tracks, one after the other.
#include "kernels/lk/guides_math.h"
#include "kernels/lk/lk_window_cpu.h"

#include <string.h>

enum { TRACKS_PER_TASK = 32 };

static inline bool uniform(bool condition) {
    return condition;
}

static uint32_t nearest_guide(const LkFollowJob *job, LkVector point, int quadrant) {
    const int own_cell = lk_guide_cell(job, point);
    uint32_t least = LK_NO_GUIDE;
    for (int place = 0; place < LK_QUADRANT_CELLS; place++) {
        const uint32_t rank = lk_guide_rank(job, point, own_cell, quadrant, place);
        least = rank < least ? rank : least;
    }
    return least;
}

#include "kernels/lk/lk_track.h"

static void follow_tracks(const void *context, size_t begin, size_t end, size_t worker) {
    const LkFollowJob *job = context;
    const size_t plane = lk_scratch_plane_size(job->params.window);
    float *scratch = job->scratch + worker * LK_SCRATCH_PLANES * plane;
    // Lanes beyond the window read this, and must meet finite values.
    memset(scratch, 0, plane * sizeof *scratch);
    Window window = {
        .stride = round_up(job->params.window, LK_STRIP) + LK_STRIP,
        .grey = scratch,
        .filter_x = scratch + plane,
        .filter_y = scratch + 2 * plane,
        .weights = scratch + 3 * plane,
    };
    for (int i = 0; i < job->params.window; i++)
        window.taper[i] = lk_taper(i, &job->params);
    for (size_t i = begin; i < end; i++) {
        if (!lk_has_work(job, i))
            continue;
        const LkTrack *track = &job->from[i];
        const LkMatch match = lk_match(&window, job, track, lk_whole_way(job, lk_point(track)));
        lk_conclude(job, i, &match);
    }
}

void CPU_STAGE(lk_follow)(Device *device, const LkFollowJob *job) {
    thread_pool_run(device->pool, job->count, TRACKS_PER_TASK, follow_tracks, job);
    if (!job->params.retry || job->retrying)
        return;
    for (size_t i = job->count; i-- > 0;)
        if (job->to[i].status == LK_OK)
            job->guides[lk_guide_cell(job, lk_point(&job->from[i]))] = (uint32_t)i;
}
