// The live tracks of a sequence, in host memory and in the order of their ids.
#pragma once

#include "common/io/text/points.h"
#include "kernels/lk/lk.h"

typedef struct {
    LkTrack *tracks; // those from `count` on are LK_GONE
    size_t *ids;
    size_t count, capacity;
    size_t next_id;

    // Square cells, each with a chain of the tracks in it. Links are indices + 1, and 0 ends one.
    float spacing;
    int cell_side, columns, rows;
    uint32_t *first_in_cell, *next_in_cell;
} Roster;

// Call roster_free() whatever the result. `capacity` is at most INT_MAX.
bool roster_create(Roster *roster, size_t capacity, float spacing, size_t width, size_t height,
                   Error *error) MUST_CHECK;
void roster_free(Roster *roster);

// Empties it, and counts ids from 0 again.
void roster_clear(Roster *roster);

// Starts a track. There must be room.
void roster_add(Roster *roster, Point point);

// Starts a track at a point within the frame, if there is room and none is nearer than the spacing.
void roster_offer(Roster *roster, Point point);

// Moves each track to its place in `followed`, and drops those that ended.
void roster_advance(Roster *roster, const LkTrack *followed);
