// How nearest neighbours combine, and which become matches.
#pragma once

#include "kernels/match/match.h"
#include "kernels/shared/portable.h"

// A key is a distance above an index within a tile, so one minimum finds both and breaks ties.
// The largest distance, 128 x 255^2, is under MATCH_FAR, which stands for no neighbour.
enum {
    MATCH_INDEX_BITS = 8,
    MATCH_TILE = 1 << MATCH_INDEX_BITS,
    MATCH_FAR = INT32_MAX >> MATCH_INDEX_BITS,
};

typedef struct {
    int distance, index; // of the nearest
    int next_distance;
} Nearest;

// The nearest neighbours of each descriptor within several parts of the other set.
typedef struct {
    Nearest *entries; // `count` for each part
    int count, parts;
} NearestTable;

// MatchParams in the units of Nearest. The ratio is numerator / denominator.
typedef struct {
    int64_t numerator, denominator;
    int max_distance;
    bool cross_check;
} MatchRules;

PORTABLE Nearest nearest_none(void) {
    const Nearest none = {MATCH_FAR, MATCH_NONE, MATCH_FAR};
    return none;
}

// From the two least keys of the tile that starts at index `first`.
PORTABLE Nearest nearest_of_keys(int least, int next, int first) {
    const Nearest nearest = {least >> MATCH_INDEX_BITS, first + (least & (MATCH_TILE - 1)),
                             next >> MATCH_INDEX_BITS};
    return nearest;
}

// The order of merging does not matter.
PORTABLE Nearest nearest_merge(Nearest p, Nearest q) {
    const bool first = p.distance < q.distance || (p.distance == q.distance && p.index < q.index);
    const Nearest merged = {
        min_int(p.distance, q.distance), first ? p.index : q.index,
        min_int(max_int(p.distance, q.distance), min_int(p.next_distance, q.next_distance))};
    return merged;
}

PORTABLE Nearest nearest_overall(const NearestTable *table, int index) {
    Nearest nearest = nearest_none();
    for (int part = 0; part < table->parts; part++)
        nearest = nearest_merge(nearest, table->entries[pixel_index(index, part, table->count)]);
    return nearest;
}

PORTABLE Match match_chosen(const NearestTable *forward, const NearestTable *backward,
                            const MatchRules *rules, int index) {
    const Nearest nearest = nearest_overall(forward, index);
    const bool distinct =
        rules->numerator == rules->denominator || nearest.next_distance == MATCH_FAR ||
        nearest.distance * rules->denominator < nearest.next_distance * rules->numerator;
    const bool kept =
        distinct && nearest.distance <= rules->max_distance &&
        (!rules->cross_check || nearest_overall(backward, nearest.index).index == index);
    const Match match = {kept ? nearest.index : MATCH_NONE, kept ? (uint32_t)nearest.distance : 0};
    return match;
}
