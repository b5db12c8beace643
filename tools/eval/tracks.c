#include "tools/eval/tracks.h"

#include "common/base/length.h"
#include "common/base/memory.h"
#include "common/io/text/keypoints.h"
#include "common/io/text/table_rows.h"
#include "tools/eval/region.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    Table table;
    PointRows rows;
    Buffer last; // the PointRows of the last frame, by id
    size_t steps;
} TrackTable;

// The start of a packet. The PointRows of the step's two frames follow, each by id.
typedef struct {
    size_t to_frame, start_count, end_count;
    size_t has_end; // 1 where the table has a row for the later frame, if only a blank one
} Step;

bool tracks_check_columns(const Table *table, Error *error) {
    static const char *const names[] = {"frame", "id", "x", "y"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (table_find_column(table, names[i]) == TABLE_NO_COLUMN)
            return table_holds_matches(table)
                       ? error_set(error, "tracks and matches cannot share one table of scores")
                       : error_set(error, "text, but not a table of tracks or matches, whose "
                                          "header names frame, id, x and y, or xa, ya, xb and yb");
    return true;
}

static bool read_frame(TrackTable *tracks, size_t frame, Error *error) {
    const PointRows *source = &tracks->rows;
    tracks->last.size = 0;
    if (!point_rows_take_frame(&tracks->rows, frame, &tracks->last, error) ||
        (source->has_next && !source->goes_back &&
         !table_check_gap(frame, source->next.frame, error)))
        return false;
    if (source->has_next && source->goes_back)
        return error_set(error,
                         "line %zu: goes back to frame %zu; a table must hold one sequence, in "
                         "frame order",
                         tracks->table.lines.number, source->next.frame);
    PointRow *rows = (PointRow *)tracks->last.data;
    const size_t count = tracks->last.size / sizeof(PointRow);
    if (count > 0)
        qsort(rows, count, sizeof(PointRow), point_rows_compare_labels);
    for (size_t i = 1; i < count; i++)
        if (rows[i].label == rows[i - 1].label)
            return error_set(error, "frame %zu has two rows with id %zu", frame, rows[i].label);
    return true;
}

static void close_table(void *state) {
    TrackTable *tracks = state;
    table_free(&tracks->table);
    buffer_free(&tracks->last);
    free(tracks);
}

static void *open_table(Reader *file, Error *error) {
    TrackTable *tracks = memory_allocate(1, sizeof *tracks, error);
    if (!tracks ||
        (table_start(&tracks->table, reader_source(file), error) &&
         tracks_check_columns(&tracks->table, error) &&
         point_rows_start(&tracks->rows, &tracks->table, error) && read_frame(tracks, 0, error)))
        return tracks;
    close_table(tracks);
    return NULL;
}

static bool at_end(void *state) {
    return !((const TrackTable *)state)->rows.has_next;
}

static bool next_step(void *state, Packet *packet, Error *error) {
    TrackTable *tracks = state;
    const Buffer *rows = &tracks->last;
    Step step = {.to_frame = ++tracks->steps, .start_count = rows->size / sizeof(PointRow)};
    step.has_end = tracks->rows.has_next && tracks->rows.next.frame == step.to_frame;
    if (!buffer_extend(&packet->bytes, sizeof step, error) ||
        !buffer_append(&packet->bytes, rows->data, rows->size, error) ||
        !read_frame(tracks, step.to_frame, error))
        return false;
    step.end_count = rows->size / sizeof(PointRow);
    *(Step *)packet->bytes.data = step;
    return buffer_append(&packet->bytes, rows->data, rows->size, error);
}

const FrameReader TRACK_READER = {.noun = "tables",
                                  .takes = keypoints_is_table_file,
                                  .open_ended = true,
                                  .open = open_table,
                                  .close = close_table,
                                  .at_end = at_end,
                                  .next = next_step};

bool tracks_score(const Packet *packet, const Image *flow, const Image *kept,
                  const Thresholds *thresholds, Tally *tally, Error *error) {
    const Step *step = (const Step *)packet->bytes.data;
    const PointRow *starts = (const PointRow *)(step + 1), *ends = starts + step->start_count;
    for (const PointRow *start = starts; start < ends; start++) {
        size_t pixel = 0;
        const PointRow *end =
            bsearch(start, ends, step->end_count, sizeof(PointRow), point_rows_compare_labels);
        const bool followed = end && end->state == STATE_GOING;
        if (start->state == STATE_ENDED && followed)
            return error_set(
                error, "track %zu goes on after frame %zu, where its status is neither new nor ok",
                start->label, step->to_frame - 1);
        if (start->state == STATE_ENDED)
            continue;
        if (!step->has_end)
            return error_set(error, "no rows for frame %zu, which the truth leads to",
                             step->to_frame);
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
