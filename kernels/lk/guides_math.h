// Which followed tracks lend their motion to one that failed.
#pragma once

#include "kernels/lk/lk_math.h"
#include "kernels/lk/lk_stages.h"

// Guides are sought in four squares of cells, each with the point's own cell at a corner.
enum {
    LK_QUADRANTS = 4,
    LK_QUADRANT_SIDE = 8,
    LK_QUADRANT_CELLS = LK_QUADRANT_SIDE * LK_QUADRANT_SIDE,
};

enum { LK_RETRY_STEPS = 8 };

PORTABLE LkVector lk_point(const LkTrack *track) {
    const LkVector point = {track->x, track->y};
    return point;
}

PORTABLE bool lk_deserves_retry(LkStatus status) {
    return status == LK_OUTSIDE || status == LK_RESIDUAL || status == LK_BACKWARD;
}

// A retry is checked backward on the finest level alone, which proves less. It makes up for that
// with a correlation halfway to perfect.
PORTABLE float lk_retry_correlation(const LkParams *params) {
    return (1 + params->min_correlation) / 2;
}

// The cell of a point within the frame.
PORTABLE int lk_guide_cell(const LkFollowJob *job, LkVector point) {
    const PyramidLevel *frame = &job->earlier.levels[0];
    const int side = divide_up(max_int(frame->width, frame->height), LK_GUIDE_SIDE);
    return (int)point.y / side * LK_GUIDE_SIDE + (int)point.x / side;
}

// The guide of a quadrant's cell number `place`, or LK_NO_GUIDE.
PORTABLE uint32_t lk_guide(const LkFollowJob *job, int own_cell, int quadrant, int place) {
    const int across = place % LK_QUADRANT_SIDE, down = place / LK_QUADRANT_SIDE;
    const int column = own_cell % LK_GUIDE_SIDE + (quadrant & 1 ? -across : across);
    const int row = own_cell / LK_GUIDE_SIDE + (quadrant & 2 ? -down : down);
    if (column < 0 || column >= LK_GUIDE_SIDE || row < 0 || row >= LK_GUIDE_SIDE)
        return LK_NO_GUIDE;
    return job->guides[row * LK_GUIDE_SIDE + column];
}

// Orders a quadrant's cells by how near their guides are, and names the cell in its remainder by
// LK_QUADRANT_CELLS. LK_NO_GUIDE for a cell without a guide in that quadrant.
PORTABLE uint32_t lk_guide_rank(const LkFollowJob *job, LkVector point, int own_cell, int quadrant,
                                int place) {
    const uint32_t guide = lk_guide(job, own_cell, quadrant, place);
    if (guide == LK_NO_GUIDE)
        return LK_NO_GUIDE;
    const float dx = job->from[guide].x - point.x, dy = job->from[guide].y - point.y;
    if ((dx < 0) + 2 * (dy < 0) != quadrant)
        return LK_NO_GUIDE;
    return (uint32_t)(fabsf(dx) + fabsf(dy)) * LK_QUADRANT_CELLS + (uint32_t)place;
}

PORTABLE LkVector lk_guide_motion(const LkFollowJob *job, LkVector point, int quadrant,
                                  uint32_t rank) {
    const uint32_t guide =
        lk_guide(job, lk_guide_cell(job, point), quadrant, (int)(rank % LK_QUADRANT_CELLS));
    return lk_difference(lk_point(&job->to[guide]), lk_point(&job->from[guide]));
}
