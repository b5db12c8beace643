#include "common/io/text/keypoints.h"

#include "common/base/memory.h"
#include "common/io/reader.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    size_t size;
} TYPES[] = {{"bad256", 32}, {"bad512", 64}, {"sift", 128}};

struct KeypointReader {
    Table table;
    size_t place[2], descriptor; // columns
    size_t next_frame;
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
    reader->place[0] = table_find_column(table, "x");
    reader->place[1] = table_find_column(table, "y");
    if (reader->place[0] == TABLE_NO_COLUMN || reader->place[1] == TABLE_NO_COLUMN)
        return error_set(error, "not a table of cv-features, whose header names x and y");
    for (size_t i = 0; i < COUNT_OF(TYPES); i++) {
        const size_t column = table_find_column(table, TYPES[i].name);
        if (column == TABLE_NO_COLUMN)
            continue;
        if (reader->taken.descriptor_size > 0)
            return error_set(error, "has both %s and %s descriptors; keep one column",
                             keypoints_type(&reader->taken), TYPES[i].name);
        reader->descriptor = column;
        reader->taken.descriptor_size = TYPES[i].size;
    }
    return reader->taken.descriptor_size > 0 ||
           error_set(error, "has no descriptors; run cv-features with --descriptor bad256, bad512 "
                            "or sift");
}

KeypointReader *keypoints_open(Source *source, Error *error) {
    KeypointReader *reader = memory_allocate(1, sizeof *reader, error);
    if (reader && refuse_picture(source, error) && table_start(&reader->table, source, error) &&
        find_columns(reader, error) && table_next_row(&reader->table, error))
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

// These two have no branch, so that a loop over them vectorises.
static uint8_t is_not_hex(uint8_t character) {
    return ((uint8_t)(character - '0') >= 10) & ((uint8_t)((character | 0x20) - 'a') >= 6);
}

static uint8_t hex_value(uint8_t digit) {
    return (uint8_t)((digit & 15) + (digit >> 6) * 9);
}

static bool parse_hex(const char *digits, uint8_t *bytes, size_t count) {
    uint8_t faults = 0;
    for (size_t i = 0; i < count; i++) {
        const uint8_t high = (uint8_t)digits[2 * i], low = (uint8_t)digits[2 * i + 1];
        faults |= is_not_hex(high) | is_not_hex(low);
        bytes[i] = (uint8_t)(hex_value(high) << 4 | hex_value(low));
    }
    return !faults;
}

static bool take_row(KeypointReader *reader, Error *error) {
    Table *table = &reader->table;
    if (row_lacks_value(&table->row, reader->place[0]) &&
        row_lacks_value(&table->row, reader->place[1]) &&
        row_lacks_value(&table->row, reader->descriptor))
        return true;
    const char *digits = row_cell(&table->row, reader->descriptor);
    const size_t size = reader->taken.descriptor_size;
    uint8_t *descriptor = buffer_extend(&reader->descriptors, size, error);
    double at[2] = {0};
    if (!descriptor || !table_get_numbers(table, reader->place, 2, at, error))
        return false;
    if (strlen(digits) != 2 * size || !parse_hex(digits, descriptor, size))
        return error_set(error, "line %zu: %s is '%.16s...' of %zu characters, not %zu hex digits",
                         table->lines.number, keypoints_type(&reader->taken), digits,
                         strlen(digits), 2 * size);
    reader->taken.count++;
    const Point place = {(float)at[0], (float)at[1]};
    return buffer_append(&reader->places, &place, sizeof place, error);
}

static bool take_frame(KeypointReader *reader, bool parses, Error *error) {
    Keypoints *taken = &reader->taken;
    taken->number = reader->table.frame;
    taken->count = reader->places.size = reader->descriptors.size = 0;
    while (reader->table.has_row && reader->table.frame == taken->number)
        if ((parses && !take_row(reader, error)) || !table_next_row(&reader->table, error))
            return false;
    taken->is_whole_table = !reader->started && !reader->table.has_row;
    reader->started = reader->is_ahead = true;
    return true;
}

bool keypoints_at_end(const KeypointReader *reader) {
    return reader->started && !reader->is_ahead && !reader->table.has_row;
}

bool keypoints_next(KeypointReader *reader, Buffer *frame, Error *error) {
    const Keypoints *taken = &reader->taken;
    // Only the row after the first frame tells whether blank frames come before it.
    const bool is_due = !reader->is_ahead && reader->table.frame == reader->next_frame;
    if ((is_due || !reader->started) && !take_frame(reader, frame || !is_due, error))
        return false;
    const size_t with_rows = reader->is_ahead ? taken->number : reader->table.frame;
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
