#include "tools/eval/matches.h"

#include "common/base/length.h"
#include "common/base/memory.h"
#include "common/io/text/homography.h"
#include "common/io/text/keypoints.h"
#include "common/io/text/table_rows.h"
#include "tools/eval/region.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    Table table;
    MatchRows rows;
} MatchFile;

static void close_table(void *state) {
    table_free(&((MatchFile *)state)->table);
    free(state);
}

static void *open_table(Reader *file, Error *error) {
    MatchFile *matches = memory_allocate(1, sizeof *matches, error);
    if (!matches || (table_start(&matches->table, reader_source(file), error) &&
                     (table_holds_matches(&matches->table) ||
                      error_set(error, "not a table of matches like the first result, whose header "
                                       "names xa, ya, xb and yb")) &&
                     match_rows_start(&matches->rows, &matches->table, error)))
        return matches;
    close_table(matches);
    return NULL;
}

static bool at_end(void *state) {
    return !((const MatchFile *)state)->rows.has_row;
}

// The packet gets the two Points of each match.
static bool next_pair(void *state, Packet *packet, Error *error) {
    MatchRows *rows = &((MatchFile *)state)->rows;
    const size_t pair = rows->pairs_read++;
    if (pair > 0 && !rows->has_row)
        return error_set(error,
                         "no rows for pair %zu or later; if they have no matches, give each pair "
                         "a table of its own",
                         pair);
    for (Point ends[2]; rows->has_row && rows->row_pair == pair;)
        if (!match_rows_get(rows, &ends[0], &ends[1], error) ||
            !buffer_append(&packet->bytes, ends, sizeof ends, error) ||
            !match_rows_advance(rows, error))
            return false;
    return !rows->has_row || table_check_gap(pair, rows->row_pair, error);
}

const FrameReader MATCH_READER = {.noun = "tables",
                                  .takes = keypoints_is_table_file,
                                  .open_ended = true,
                                  .open = open_table,
                                  .close = close_table,
                                  .at_end = at_end,
                                  .next = next_pair};

// H1to2p has no extension. It is not told by its content either, so that a damaged matrix is
// reported instead of skipped.
static bool is_homography_file(const char *path) {
    return strncasecmp(path_file_name(path), "README", strlen("README")) != 0 &&
           !format_is_raster_file(path) && !keypoints_is_table_file(path);
}

static void *open_homography(Reader *file, Error *error) {
    (void)error;
    return reader_source(file);
}

static bool holds_one(void *source) {
    (void)source;
    return true;
}

static bool read_homography(void *source, Packet *packet, Error *error) {
    Homography homography;
    return homography_read(source, &homography, error) &&
           buffer_append(&packet->bytes, &homography, sizeof homography, error);
}

const FrameReader HOMOGRAPHY_READER = {.noun = "homographies",
                                       .takes = is_homography_file,
                                       .open = open_homography,
                                       .at_end = holds_one,
                                       .next = read_homography};

// How far `b` lies from the image of `a`. Not finite where that is at infinity.
static double homography_error(const Homography *homography, Point a, Point b) {
    const double *m = homography->m, depth = m[6] * a.x + m[7] * a.y + m[8];
    return length_of((m[0] * a.x + m[1] * a.y + m[2]) / depth - b.x,
                     (m[3] * a.x + m[4] * a.y + m[5]) / depth - b.y);
}

bool matches_score(const Packet *pair, const Packet *truth, const Image *kept,
                   const Thresholds *thresholds, Tally *tally, Error *error) {
    const Point *ends = (const Point *)pair->bytes.data;
    for (size_t i = 0; i < pair->bytes.size / sizeof *ends; i += 2) {
        size_t pixel = 0;
        if (kept->data && !nearest_pixel(kept, ends[i], &pixel, error))
            return false;
        if (!kept->data || ((const uint8_t *)kept->data)[pixel]) {
            tally->samples++;
            tally_judge(
                tally, thresholds,
                homography_error((const Homography *)truth->bytes.data, ends[i], ends[i + 1]));
        }
    }
    return true;
}
