#include "tools/lk/roster.h"

#include "common/base/memory.h"

#include <stdlib.h>
#include <string.h>

bool roster_create(Roster *roster, size_t capacity, float spacing, size_t width, size_t height,
                   Error *error) {
    // No more cells than tracks, and none so small that a near track could lie two cells away.
    const double share = sqrt((double)(width * height) / (double)(capacity + 1));
    const int side = (int)ceil(fmax(share, spacing));
    *roster = (Roster){.capacity = capacity,
                       .spacing = spacing,
                       .cell_side = side,
                       .columns = divide_up((int)width, side),
                       .rows = divide_up((int)height, side)};
    roster->tracks = memory_allocate(capacity, sizeof *roster->tracks, error);
    roster->ids = memory_allocate(capacity, sizeof *roster->ids, error);
    roster->next_in_cell = memory_allocate(capacity, sizeof(uint32_t), error);
    roster->first_in_cell =
        memory_allocate(pixel_index(0, roster->rows, roster->columns), sizeof(uint32_t), error);
    return roster->tracks && roster->ids && roster->next_in_cell && roster->first_in_cell;
}

void roster_free(Roster *roster) {
    free(roster->tracks);
    free(roster->ids);
    free(roster->next_in_cell);
    free(roster->first_in_cell);
}

static void empty(Roster *roster) {
    roster->count = 0;
    for (size_t i = 0; i < roster->capacity; i++)
        roster->tracks[i] = (LkTrack){.status = LK_GONE};
    memset(roster->first_in_cell, 0,
           pixel_index(0, roster->rows, roster->columns) * sizeof(uint32_t));
}

// A given point may lie anywhere.
static int find_cell(const Roster *roster, float coordinate, int cells) {
    return (int)fmin(fmax((double)coordinate / roster->cell_side, 0), cells - 1);
}

static void append(Roster *roster, size_t id, LkTrack track) {
    const int column = find_cell(roster, track.x, roster->columns);
    const int row = find_cell(roster, track.y, roster->rows);
    uint32_t *first = &roster->first_in_cell[pixel_index(column, row, roster->columns)];
    roster->tracks[roster->count] = track;
    roster->ids[roster->count] = id;
    roster->next_in_cell[roster->count] = *first;
    *first = (uint32_t)++roster->count;
}

void roster_clear(Roster *roster) {
    empty(roster);
    roster->next_id = 0;
}

void roster_add(Roster *roster, Point point) {
    append(roster, roster->next_id++, (LkTrack){point.x, point.y, 0, LK_NEW});
}

static bool is_crowded(const Roster *roster, Point point, size_t cell) {
    for (uint32_t link = roster->first_in_cell[cell]; link; link = roster->next_in_cell[link - 1]) {
        const float dx = roster->tracks[link - 1].x - point.x;
        const float dy = roster->tracks[link - 1].y - point.y;
        if (dx * dx + dy * dy < roster->spacing * roster->spacing)
            return true;
    }
    return false;
}

void roster_offer(Roster *roster, Point point) {
    if (roster->count == roster->capacity)
        return;
    const int column = find_cell(roster, point.x, roster->columns);
    const int row = find_cell(roster, point.y, roster->rows);
    for (int y = max_int(row - 1, 0); y <= min_int(row + 1, roster->rows - 1); y++)
        for (int x = max_int(column - 1, 0); x <= min_int(column + 1, roster->columns - 1); x++)
            if (is_crowded(roster, point, pixel_index(x, y, roster->columns)))
                return;
    roster_add(roster, point);
}

void roster_advance(Roster *roster, const LkTrack *followed) {
    const size_t count = roster->count;
    empty(roster);
    for (size_t i = 0; i < count; i++)
        if (followed[i].status == LK_OK)
            append(roster, roster->ids[i], followed[i]);
}
