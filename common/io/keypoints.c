#include "common/io/keypoints.h"

#include "common/base/path.h"
#include "common/io/reader.h"

enum { LONGEST_GAP = 100000 }; // frames without points in a row

static const struct {
    const char *name;
    size_t size;
} TYPES[] = {{"bad256", 32}, {"bad512", 64}, {"sift", 128}};

void keypoints_free(Keypoints *points) {
    buffer_free(&points->places);
    buffer_free(&points->descriptors);
}

static void clear(Keypoints *points, const Keypoints *like) {
    points->type = like->type;
    points->descriptor_size = like->descriptor_size;
    points->count = points->places.size = points->descriptors.size = 0;
    points->whole_table = false;
}

static bool refuse_picture(Source *source, Error *error) {
    const size_t size = source_fill(source, FORMAT_SNIFF_BYTES);
    const Format format = format_sniff(source_bytes(source), size);
    if (format == FORMAT_UNKNOWN && !format_is_foreign_picture(source_bytes(source), size))
        return true;
    return error_set(error, "%s, not a table of points; cv-features makes one from a picture",
                     format == FORMAT_UNKNOWN ? "a picture" : format_title(format));
}

static bool find_columns(KeypointReader *reader, Error *error) {
    const Table *table = &reader->table;
    reader->columns.frame = table_find_column(table, "frame");
    reader->columns.x = table_find_column(table, "x");
    reader->columns.y = table_find_column(table, "y");
    if (reader->columns.x == TABLE_NO_COLUMN || reader->columns.y == TABLE_NO_COLUMN)
        return error_set(error, "not a table of cv-features, whose tab-separated header names x, y "
                                "and the descriptor");
    for (size_t i = 0; i < COUNT_OF(TYPES); i++) {
        const size_t column = table_find_column(table, TYPES[i].name);
        if (column == TABLE_NO_COLUMN)
            continue;
        if (reader->ahead.type)
            return error_set(error, "has both %s and %s descriptors; keep one column",
                             reader->ahead.type, TYPES[i].name);
        reader->columns.descriptor = column;
        reader->ahead.type = TYPES[i].name;
        reader->ahead.descriptor_size = TYPES[i].size;
    }
    return reader->ahead.type ||
           error_set(error, "has no descriptors; run cv-features with --descriptor bad256, bad512 "
                            "or sift");
}

static bool advance(KeypointReader *reader, Error *error) {
    const Table *table = &reader->table;
    const size_t before = reader->row_frame;
    if (!table_next_row(&reader->table, &reader->has_row, error))
        return false;
    if (!reader->has_row || reader->columns.frame == TABLE_NO_COLUMN)
        return true;
    return table_get_count(table, reader->columns.frame, &reader->row_frame, error) &&
           (reader->row_frame >= before ||
            error_set(error, "line %zu: goes back to frame %zu; rows must be in frame order",
                      table->lines.number, reader->row_frame));
}

static bool take_row(KeypointReader *reader, Error *error) {
    const Table *table = &reader->table;
    Keypoints *points = &reader->ahead;
    Point place;
    uint8_t *descriptor = buffer_extend(&points->descriptors, points->descriptor_size, error);
    points->count++;
    return descriptor && table_get_number(table, reader->columns.x, &place.x, error) &&
           table_get_number(table, reader->columns.y, &place.y, error) &&
           table_get_bytes(table, reader->columns.descriptor, descriptor, points->descriptor_size,
                           error) &&
           buffer_append(&points->places, &place, sizeof place, error);
}

// Only the row after a frame tells whether it is the table's only one.
static bool read_ahead(KeypointReader *reader, Source *source, Error *error) {
    const bool first = !reader->started;
    reader->started = true;
    if (first && !(refuse_picture(source, error) && table_start(&reader->table, source, error) &&
                   find_columns(reader, error) && advance(reader, error)))
        return false;
    reader->ahead_line = reader->table.lines.number;
    reader->ahead_frame = reader->row_frame;
    while (reader->has_row && reader->row_frame == reader->ahead_frame)
        if (!take_row(reader, error) || !advance(reader, error))
            return false;
    reader->has_ahead = true;
    reader->ahead.whole_table = first && !reader->has_row;
    return true;
}

static bool settle_gap(KeypointReader *reader, Error *error) {
    if (reader->from_zero && reader->ahead_frame > 0)
        reader->ahead.whole_table = false;
    if (reader->ahead.whole_table)
        reader->next_frame = reader->ahead_frame;
    return reader->ahead_frame - reader->next_frame <= LONGEST_GAP ||
           error_set(error, "line %zu: frame %zu follows more than %d frames without points",
                     reader->ahead_line, reader->ahead_frame, LONGEST_GAP);
}

bool keypoints_at_end(const KeypointReader *reader) {
    return reader->failed || (reader->started && !reader->has_ahead && !reader->has_row);
}

bool keypoints_survey(KeypointReader *reader, Source *source, bool *several, Error *error) {
    reader->failed = !read_ahead(reader, source, error);
    *several = !reader->failed && !reader->ahead.whole_table;
    return !reader->failed;
}

bool keypoints_next(KeypointReader *reader, Source *source, Keypoints *points, Error *error) {
    reader->failed =
        (!reader->has_ahead && !read_ahead(reader, source, error)) || !settle_gap(reader, error);
    if (reader->failed)
        return false;
    clear(points, &reader->ahead);
    if (reader->next_frame++ == reader->ahead_frame) {
        const Keypoints spare = *points;
        *points = reader->ahead;
        reader->ahead = spare;
        reader->has_ahead = false;
    }
    return true;
}

void keypoints_close(KeypointReader *reader) {
    table_free(&reader->table);
    keypoints_free(&reader->ahead);
    *reader = (KeypointReader){0};
}

bool keypoints_read_single(const char *path, Keypoints *points, Error *error) {
    Reader *file = reader_open(path, error);
    KeypointReader reader = {0};
    const bool done =
        file && keypoints_next(&reader, reader_source(file), points, error) &&
        (points->whole_table || error_set(error, "holds several frames where one is expected"));
    keypoints_close(&reader);
    reader_close(file);
    return done;
}

bool keypoints_is_table_file(const char *path) {
    if (format_from_path(path) == FORMAT_TSV)
        return true;
    Error ignored;
    Reader *file = path_is_regular_file(path) ? reader_open(path, &ignored) : NULL;
    const bool is_table = file && source_starts_with(reader_source(file), "frame\tx\ty\t");
    reader_close(file);
    return is_table;
}
