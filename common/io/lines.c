#include "common/io/lines.h"

#include "common/base/memory.h"
#include "common/io/reader.h"

#include <stdio.h>
#include <string.h>

enum { LONGEST_LINE = 16 * MEBIBYTE };
enum { LONGEST_SEARCH = 512 }; // for an LF, which a file of CRs never has
enum { HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00, SURROGATE_MASK = 0xfc00 };

static bool skip_mark(Source *source, const char *mark) {
    const bool found = source_starts_with(source, mark);
    if (found)
        source_advance(source, strlen(mark));
    return found;
}

static bool find_encoding(Lines *lines, Error *error) {
    Source *source = lines->source;
    const size_t held = source_fill(source, FORMAT_SNIFF_BYTES);
    const size_t size = held < FORMAT_SNIFF_BYTES ? held : FORMAT_SNIFF_BYTES;
    if (!format_check_foreign(source_bytes(source), size, error))
        return false;
    (void)skip_mark(source, "\xef\xbb\xbf");
    lines->encoding = skip_mark(source, "\xff\xfe")   ? ENCODING_UTF16_LE
                      : skip_mark(source, "\xfe\xff") ? ENCODING_UTF16_BE
                                                      : ENCODING_BYTES;
    return true;
}

static size_t unit_size(const Lines *lines) {
    return lines->encoding == ENCODING_BYTES ? 1 : 2;
}

// The next byte or UTF-16 unit, or SOURCE_END.
static int peek_unit(Lines *lines) {
    if (source_fill(lines->source, unit_size(lines)) < unit_size(lines))
        return SOURCE_END;
    const uint8_t *bytes = source_bytes(lines->source);
    if (lines->encoding == ENCODING_BYTES)
        return bytes[0];
    return lines->encoding == ENCODING_UTF16_LE ? bytes[1] << 8 | bytes[0]
                                                : bytes[0] << 8 | bytes[1];
}

static bool take_utf16_character(Lines *lines, Error *error) {
    uint32_t code = (uint32_t)peek_unit(lines);
    source_advance(lines->source, 2);
    const uint32_t next = (uint32_t)peek_unit(lines);
    if ((code & SURROGATE_MASK) == HIGH_SURROGATE && (next & SURROGATE_MASK) == LOW_SURROGATE) {
        source_advance(lines->source, 2);
        code = 0x10000 + ((code - HIGH_SURROGATE) << 10) + (next - LOW_SURROGATE);
    }
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    const size_t more = (size_t)(code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    uint8_t bytes[4] = {(uint8_t)(leads[more] | code >> 6 * more)};
    for (size_t i = 1; i <= more; i++)
        bytes[i] = (uint8_t)(0x80 | (code >> 6 * (more - i) & 0x3f));
    return buffer_append(&lines->text, bytes, more + 1, error);
}

// Takes bytes that have arrived, short of a line's end or a NUL. The first is neither.
static bool take_bytes(Lines *lines, Error *error) {
    const size_t held = source_fill(lines->source, 1);
    const uint8_t *bytes = source_bytes(lines->source);
    size_t count = held < LONGEST_SEARCH ? held : LONGEST_SEARCH;
    static const char stops[] = {'\n', '\r', '\0'};
    for (size_t i = 0; i < sizeof stops; i++) {
        const uint8_t *stop = memchr(bytes, stops[i], count);
        count = stop ? (size_t)(stop - bytes) : count;
    }
    return source_take(lines->source, count, "text", &lines->text, error);
}

static bool refuse_line(const Lines *lines, const char *cause, Error *error) {
    return error_set(error, "line %zu: %s", lines->number + 1, cause);
}

bool lines_next(Lines *lines, char **line, Error *error) {
    *line = NULL;
    if (lines->encoding == ENCODING_UNSEEN && !find_encoding(lines, error))
        return false;
    if (lines->after_return && peek_unit(lines) == '\n')
        source_advance(lines->source, unit_size(lines));
    lines->text.size = 0;
    int unit = 0;
    while ((unit = peek_unit(lines)) != SOURCE_END && unit != '\n' && unit != '\r') {
        if (unit == 0)
            return refuse_line(lines, "not text in UTF-8, or in UTF-16 with a byte order mark",
                               error);
        if (!(lines->encoding == ENCODING_BYTES ? take_bytes : take_utf16_character)(lines, error))
            return false;
        if (lines->text.size > LONGEST_LINE)
            return refuse_line(lines, "longer than the limit of 16 MiB", error);
    }
    if (unit == SOURCE_END && source_peek(lines->source) != SOURCE_END)
        return refuse_line(lines, "truncated within a UTF-16 character", error);
    lines->after_return = unit == '\r';
    if (unit != SOURCE_END)
        source_advance(lines->source, unit_size(lines));
    else if (lines->text.size == 0 || lines->source->failure != 0)
        return source_check(lines->source, error);
    lines->number++;
    if (!buffer_append(&lines->text, "", 1, error))
        return false;
    *line = (char *)lines->text.data;
    return true;
}

void lines_free(Lines *lines) {
    buffer_free(&lines->text);
}

bool lines_blame(size_t number, Error *error) {
    char place[32];
    (void)snprintf(place, sizeof place, "line %zu", number);
    return error_blame(error, place);
}

bool lines_read_file(const char *path, bool (*take)(void *context, char *line, Error *error),
                     void *context, Error *error) {
    Reader *file = reader_open(path, error);
    Lines lines = {.source = file ? reader_source(file) : NULL};
    bool sound = file != NULL;
    for (char *line = NULL; sound && (sound = lines_next(&lines, &line, error)) && line;) {
        sound = take(context, line, error) || lines_blame(lines.number, error);
    }
    lines_free(&lines);
    reader_close(file);
    return sound;
}
