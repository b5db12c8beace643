// The tracker's one stage of its own. It runs once to take every track through every level, and
// again to retry those that failed.
#pragma once

#include "kernels/device/stage.h"
#include "kernels/lk/lk.h"
#include "kernels/shared/pyramid.h"

// For retries the frame is cut into square cells, at most LK_GUIDE_SIDE along a side. A cell's
// guide is the first of the tracks from there that the first run followed.
enum { LK_GUIDE_SIDE = 64, LK_GUIDE_COUNT = LK_GUIDE_SIDE * LK_GUIDE_SIDE };
#define LK_NO_GUIDE UINT32_MAX

// A GPU cuts a track's way through the levels into at most this many legs.
enum { LK_LEGS = 3 };

typedef struct {
    LkParams params;
    Pyramid earlier, later; // with finite margins; see lk_margin()
    const uint8_t *mask;    // or NULL
    const LkTrack *from;
    LkTrack *to;
    size_t count;
    bool retrying;
    uint32_t *guides; // indices of tracks; all LK_NO_GUIDE before the first run
    uint64_t *batons; // GPU only: LK_LEGS - 1 for each track, with all bits set between runs
    float *scratch;   // CPU only: LK_SCRATCH_PLANES planes for each worker
} LkFollowJob;

DECLARE_STAGE(lk_follow, LkFollowJob)

// Floats before and after a level that windows read, but give no weight. That spares both back ends
// all tests of the edge. A window reaches at most its own side beyond, and a tile 32 more.
PORTABLE size_t lk_margin(int window, int level_width) {
    const int aligned = ARENA_ALIGNMENT / sizeof(float);
    return (size_t)round_up((window + 32) * (level_width + 1), aligned);
}

// The CPU works on strips of this many columns.
enum { LK_STRIP = 8, LK_SCRATCH_PLANES = 4 };

// Floats in a scratch plane: a window with margins for its gradient and for whole strips. A whole
// number of cache lines, so that workers share none.
PORTABLE size_t lk_scratch_plane_size(int window) {
    return pixel_index(0, window + 3, round_up(window, LK_STRIP) + 2 * LK_STRIP);
}
