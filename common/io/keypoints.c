#include "common/io/keypoints.h"

#include "common/base/memory.h"
#include "common/io/reader.h"

#include <stdlib.h>

static const struct {
    const char *name;
    size_t size;
} TYPES[] = {{"bad256", 32}, {"bad512", 64}, {"sift", 128}};

struct KeypointReader {
    Table table;
    struct {
        size_t frame, x, y, descriptor;
    } columns;
    bool has_row; // the table stands on a row that is still to be taken
    size_t row_frame, next_frame;
    bool started;
    bool is_ahead;   // `taken` waits for the blank frames before it
    Keypoints taken; // the last frame that had rows
    Buffer places, descriptors;
};

const char *keypoints_type(const Keypoints *points) {
    size_t i = 0;
    while (TYPES[i].size != points->descriptor_size)
        i++;
    return TYPES[i].name;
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
        if (reader->taken.descriptor_size > 0)
            return error_set(error, "has both %s and %s descriptors; keep one column",
                             keypoints_type(&reader->taken), TYPES[i].name);
        reader->columns.descriptor = column;
        reader->taken.descriptor_size = TYPES[i].size;
    }
    return reader->taken.descriptor_size > 0 ||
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

KeypointReader *keypoints_open(Source *source, Error *error) {
    KeypointReader *reader = memory_allocate(1, sizeof *reader, error);
    if (reader && refuse_picture(source, error) && table_start(&reader->table, source, error) &&
        find_columns(reader, error) && advance(reader, error))
        return reader;
    keypoints_close(reader);
    return NULL;
}

void keypoints_close(KeypointReader *reader) {
    if (!reader)
        return;
    table_free(&reader->table);
    buffer_free(&reader->places);
    buffer_free(&reader->descriptors);
    free(reader);
}

static bool take_row(KeypointReader *reader, Error *error) {
    const Table *table = &reader->table;
    if (table_lacks_value(table, reader->columns.x) &&
        table_lacks_value(table, reader->columns.y) &&
        table_lacks_value(table, reader->columns.descriptor))
        return true;
    const size_t size = reader->taken.descriptor_size;
    uint8_t *descriptor = buffer_extend(&reader->descriptors, size, error);
    Point place;
    reader->taken.count++;
    return descriptor && table_get_number(table, reader->columns.x, &place.x, error) &&
           table_get_number(table, reader->columns.y, &place.y, error) &&
           table_get_bytes(table, reader->columns.descriptor, descriptor, size, error) &&
           buffer_append(&reader->places, &place, sizeof place, error);
}

static bool take_frame(KeypointReader *reader, bool parses, Error *error) {
    Keypoints *taken = &reader->taken;
    taken->number = reader->row_frame;
    taken->count = reader->places.size = reader->descriptors.size = 0;
    while (reader->has_row && reader->row_frame == taken->number)
        if ((parses && !take_row(reader, error)) || !advance(reader, error))
            return false;
    taken->is_whole_table = !reader->started && !reader->has_row;
    reader->started = reader->is_ahead = true;
    return true;
}

bool keypoints_at_end(const KeypointReader *reader) {
    return reader->started && !reader->is_ahead && !reader->has_row;
}

bool keypoints_next(KeypointReader *reader, Buffer *frame, Error *error) {
    const Keypoints *taken = &reader->taken;
    // Only the row after the first frame tells whether blank frames come before it.
    const bool is_due = !reader->is_ahead && reader->row_frame == reader->next_frame;
    if ((is_due || !reader->started) && !take_frame(reader, frame || !is_due, error))
        return false;
    const size_t with_rows = reader->is_ahead ? taken->number : reader->row_frame;
    const size_t number = taken->is_whole_table ? with_rows : reader->next_frame++;
    if (!table_check_gap(number, with_rows, error))
        return false;
    reader->is_ahead &= number < with_rows;
    if (!frame)
        return true;
    frame->size = 0;
    if (number < with_rows)
        return buffer_append(frame, &(Keypoints){0, taken->descriptor_size, number, false},
                             sizeof *taken, error);
    return buffer_append(frame, taken, sizeof *taken, error) &&
           buffer_append(frame, reader->places.data, reader->places.size, error) &&
           buffer_append(frame, reader->descriptors.data, reader->descriptors.size, error);
}

bool keypoints_is_table_file(const char *path) {
    if (format_from_path(path) == FORMAT_TSV)
        return true;
    Error ignored;
    Reader *file = reader_open(path, &ignored);
    const bool is_table = file && source_starts_with(reader_source(file), "frame\tx\ty\t");
    reader_close(file);
    return is_table;
}
