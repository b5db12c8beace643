#include "tools/eval/tracks.h"

#include "common/base/length.h"

#include "tools/eval/region.h"

#include <math.h>
#include <stdlib.h>

bool table_holds_tracks(const Table *table) {
    return table_find_column(table, "frame") != TABLE_NO_COLUMN &&
           table_find_column(table, "id") != TABLE_NO_COLUMN &&
           table_find_column(table, "x") != TABLE_NO_COLUMN &&
           table_find_column(table, "y") != TABLE_NO_COLUMN;
}

static bool read_frame(Tracks *tracks, size_t frame, Error *error) {
    const Buffer spare = tracks->before;
    tracks->before = tracks->after;
    tracks->after = spare;
    tracks->after.size = 0;
    if (!point_rows_take_frame(&tracks->rows, frame, &tracks->after, error))
        return false;
    if (tracks->rows.has_next && tracks->rows.goes_back)
        return error_set(error,
                         "line %zu: goes back to frame %zu; a table must hold one sequence, in "
                         "frame order",
                         tracks->rows.table->lines.number, tracks->rows.next.frame);
    PointRow *rows = (PointRow *)tracks->after.data;
    const size_t count = tracks->after.size / sizeof(PointRow);
    if (count > 0)
        qsort(rows, count, sizeof(PointRow), point_rows_compare_labels);
    for (size_t i = 1; i < count; i++)
        if (rows[i].label == rows[i - 1].label)
            return error_set(error, "frame %zu has two rows with id %zu", frame, rows[i].label);
    return true;
}

bool tracks_start(Tracks *tracks, Table *table, Error *error) {
    *tracks = (Tracks){0};
    return point_rows_start(&tracks->rows, table, error) && read_frame(tracks, 0, error);
}

void tracks_free(Tracks *tracks) {
    buffer_free(&tracks->before);
    buffer_free(&tracks->after);
}

bool tracks_score_step(Tracks *tracks, const Image *flow, const Image *kept,
                       const Thresholds *thresholds, Tally *tally, Error *error) {
    if (!read_frame(tracks, ++tracks->steps, error))
        return false;
    const size_t end_count = tracks->after.size / sizeof(PointRow);
    for (size_t i = 0; i < tracks->before.size / sizeof(PointRow); i++) {
        const PointRow *start = (const PointRow *)tracks->before.data + i;
        size_t pixel = 0;
        const PointRow *end = end_count == 0 ? NULL
                                             : bsearch(start, tracks->after.data, end_count,
                                                       sizeof(PointRow), point_rows_compare_labels);
        const bool followed = end && end->state == STATE_GOING;
        if (start->state == STATE_ENDED && followed)
            return error_set(
                error, "track %zu goes on after frame %zu, where its status is neither new nor ok",
                start->label, tracks->steps - 1);
        if (start->state == STATE_ENDED)
            continue;
        if (end_count == 0)
            return error_set(error, "no rows for frame %zu, which the truth leads to",
                             tracks->steps);
        if (!nearest_pixel(flow, start->place, &pixel, error))
            return false;
        const float *truth = (const float *)flow->data + 2 * pixel;
        if (truth[0] == INFINITY || (kept->data && !((const uint8_t *)kept->data)[pixel]))
            continue;
        tally->samples++;
        if (!followed)
            continue;
        const double miss = length_of((double)end->place.x - start->place.x - truth[0],
                                      (double)end->place.y - start->place.y - truth[1]);
        tally->known++;
        tally_measure(tally, miss);
        tally_judge(tally, thresholds, miss);
    }
    return true;
}

bool tracks_check_end(const Tracks *tracks, Error *error) {
    return !tracks->rows.has_next ||
           error_set(error, "line %zu: a row for frame %zu, but the truth ends at frame %zu",
                     tracks->rows.table->lines.number, tracks->rows.next.frame, tracks->steps);
}
