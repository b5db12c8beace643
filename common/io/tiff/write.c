// Writes TIFF uncompressed and in one strip, which every reader takes and which needs no libtiff. A
// page is the header, the directory, its long values and then the samples.
#include "common/base/output_file.h"
#include "common/io/codecs.h"
#include "common/io/encode.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { TEXT = 2, SHORT = 3, LONG = 4, LONG8 = 16 };
enum { STRIP_OFFSETS = 273, STRIP_SIZES = 279, EXTRA_SAMPLES = 338, NO_DATA = 42113 };
enum { MOST_FIELDS = 13, DIRECTORY_END = 16 + 8 + 20 * MOST_FIELDS + 8, MOST_HEAD_BYTES = 1 << 13 };

// Values of more than 8 bytes lie at `offset`. Shorter ones are also in `held`, for BigTIFF.
typedef struct {
    uint16_t tag, type;
    uint64_t count, offset, held;
} Field;

static size_t size_of(const Field *field) {
    static const size_t sizes[] = {[TEXT] = 1, [SHORT] = 2, [LONG] = 4, [LONG8] = 8};
    return field->count * sizes[field->type];
}

static uint8_t *put(uint8_t *at, uint64_t value, size_t size) {
    return mempcpy(at, &value, size);
}

// `width` is that of an offset: 4 bytes, or 8 in BigTIFF. Both return the end.
static uint8_t *put_header(uint8_t *at, size_t width, uint64_t directory) {
    return put(mempcpy(at, width == 8 ? "II+\0\x08\0\0" : "II*", width), directory, width);
}

static uint8_t *put_directory(uint8_t *at, size_t width, const Field *fields, size_t count) {
    at = put(at, count, width == 8 ? 8 : 2);
    for (const Field *field = fields; field < fields + count; field++) {
        Field entry = *field;
        if (entry.tag == STRIP_OFFSETS || entry.tag == STRIP_SIZES)
            entry.type = width == 8 ? LONG8 : LONG;
        at = put(put(put(at, entry.tag, 2), entry.type, 2), entry.count, width);
        at = put(at, size_of(&entry) <= width ? entry.held : entry.offset, width);
    }
    return put(at, 0, width);
}

// Puts a field's values at the end of the head: `held` for the first, and `rest` for the others.
static size_t put_values(uint8_t *head, size_t end, Field *field, uint64_t rest, const char *text) {
    const size_t size = size_of(field), step = size / field->count;
    for (size_t i = 0; i < field->count; i++)
        put(head + end + i * step, i == 0 ? field->held : rest, step);
    if (field->type == TEXT)
        memcpy(head + end, text, size);
    memcpy(&field->held, head + end, sizeof field->held);
    field->offset = end;
    return end + (size + 7) / 8 * 8;
}

bool tiff_encode(const Raster *raster, const void *samples, Buffer *out, Error *error) {
    static const unsigned formats[] = {
        [NUMBER_UNSIGNED] = 1, [NUMBER_SIGNED] = 2, [NUMBER_FLOAT] = 3};
    const size_t size = raster_byte_count(raster), channels = raster->channels;
    char no_data[48] = "";
    if (raster->has_no_data)
        (void)snprintf(no_data, sizeof no_data, "%.20Lg", raster->no_data);
    const Field all[MOST_FIELDS] = {
        {256, LONG, 1, .held = raster->width},
        {257, LONG, 1, .held = raster->height},
        {258, SHORT, channels, .held = 8 * raster->number.size},
        {259, SHORT, 1, .held = 1},                            // uncompressed
        {262, SHORT, 1, .held = raster->colours == 3 ? 2 : 1}, // RGB, or zero is black
        {STRIP_OFFSETS, LONG8, 1, .held = 0},
        {277, SHORT, 1, .held = channels},
        {278, LONG, 1, .held = raster->height}, // rows to a strip
        {STRIP_SIZES, LONG8, 1, .held = size},
        {284, SHORT, 1, .held = 1}, // interleaved
        {EXTRA_SAMPLES, SHORT, channels - raster->colours, .held = raster->alpha},
        {339, SHORT, channels, .held = formats[raster->number.kind]},
        {NO_DATA, TEXT, raster->has_no_data ? strlen(no_data) + 1 : 0, .held = 0},
    };
    uint8_t head[MOST_HEAD_BYTES] = {0};
    Field fields[MOST_FIELDS];
    size_t count = 0, end = DIRECTORY_END + 4;
    for (const Field *field = all; field < all + MOST_FIELDS; field++) {
        fields[count] = *field;
        if (field->count > 0)
            end = put_values(head, end, &fields[count++],
                             field->tag == EXTRA_SAMPLES ? 0 : field->held, no_data);
    }
    fields[5].held = end; // where the strip starts
    const size_t width = end + size > UINT32_MAX ? 8 : 4;
    put_directory(put_header(head, width, 2 * width), width, fields, count);
    // The next page of a stack starts on a whole word.
    return buffer_append(out, head, end, error) && buffer_append(out, samples, size, error) &&
           buffer_append(out, "", size % 2, error);
}

// Reads back the directory of the page at `start`, moved there, and goes on to the next page.
static size_t get_directory(const uint8_t *head, uint64_t *start, Field *fields) {
    const size_t width = head[2] == '+' ? 8 : 4, count = head[2 * width];
    const uint8_t *entry = head + (width == 8 ? 24 : 10);
    uint64_t end = 0;
    for (Field *field = fields; field < fields + count; field++, entry += 4 + 2 * width) {
        const uint64_t value = unsigned_value(entry + 4 + width, width, false);
        *field = (Field){(uint16_t)unsigned_value(entry, 2, false), entry[2],
                         unsigned_value(entry + 4, width, false), *start + value, value};
        if (size_of(field) > width)
            field->held = unsigned_value(head + value, 8, false);
        field->held += field->tag == STRIP_OFFSETS ? *start : 0;
        end += field->tag == STRIP_OFFSETS || field->tag == STRIP_SIZES ? field->held : 0;
    }
    *start = end + end % 2;
    return count;
}

// New directories go to the end, where it is known whether the file needs BigTIFF.
bool encode_link_tiff_pages(int descriptor, size_t pages, Error *error) {
    const off_t first = lseek(descriptor, 0, SEEK_END);
    if (first < 0)
        return error_of_system(error, "cannot write");
    const size_t width = (uint64_t)first + pages * DIRECTORY_END > UINT32_MAX ? 8 : 4;
    uint8_t head[MOST_HEAD_BYTES] = {0}, directory[DIRECTORY_END];
    for (uint64_t start = 0, place = (uint64_t)first; pages-- > 0;) {
        Field fields[MOST_FIELDS];
        if (pread(descriptor, head, sizeof head, (off_t)start) < DIRECTORY_END)
            return error_of_system(error, "cannot write");
        const size_t count = get_directory(head, &start, fields);
        const size_t size = (size_t)(put_directory(directory, width, fields, count) - directory);
        place += size;
        put(directory + size - width, pages > 0 ? place : 0, width);
        if (!output_write(descriptor, directory, size, error))
            return false;
    }
    put_header(head, width, (uint64_t)first);
    return pwrite(descriptor, head, 2 * width, 0) == (ssize_t)(2 * width) ||
           error_of_system(error, "cannot write");
}
