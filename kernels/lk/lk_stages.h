// The tracker's one stage of its own: every track through every level.
#pragma once

#include "kernels/device/stage.h"
#include "kernels/lk/lk.h"
#include "kernels/shared/pyramid.h"

typedef struct {
    LkParams params;
    Pyramid earlier, later;
    const LkTrack *from;
    LkTrack *to;
    size_t count;
    float *scratch; // CPU only: LK_SCRATCH_PLANES planes for each worker
} LkFollowJob;

DECLARE_STAGE(lk_follow, LkFollowJob)

// The CPU works on strips of this many columns.
enum { LK_STRIP = 8, LK_SCRATCH_PLANES = 4 };

// Floats in a scratch plane: a window with margins for its gradient and for whole strips. A whole
// number of cache lines, so that workers share none.
PORTABLE size_t lk_scratch_plane_size(int window) {
    return pixel_index(0, window + 3, round_up(window, LK_STRIP) + 2 * LK_STRIP);
}
