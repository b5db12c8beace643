#include "common/io/text/lines.h"

#include "common/base/memory.h"
#include "common/io/format.h"

#include <stdio.h>
#include <string.h>

enum { LONGEST_LINE = 16 * MEBIBYTE, LONGEST_UTF16_CHARACTER = 4 };
enum { MOST_LINES = 10000000, MOST_LINES_AHEAD = 1000000 };

static bool start(Lines *lines, Error *error) {
    Source *source = lines->source;
    const size_t held = source_fill(source, FORMAT_SNIFF_BYTES);
    const size_t size = held < FORMAT_SNIFF_BYTES ? held : FORMAT_SNIFF_BYTES;
    if (!format_check_foreign(source_bytes(source), size, error))
        return false;
    if (source_starts_with(source, "\xef\xbb\xbf")) {
        source_advance(source, 3);
    } else if (source_starts_with(source, "\xff\xfe") || source_starts_with(source, "\xfe\xff")) {
        iconv_t utf16 = iconv_open("UTF-8", "UTF-16");
        if ((intptr_t)utf16 == -1)
            return error_of_system(error, "iconv cannot convert UTF-16 here; save it as UTF-8");
        lines->utf16 = utf16;
    }
    return buffer_printf(&lines->text, error, "%s", "");
}

static bool refuse_line(const Lines *lines, const char *cause, Error *error) {
    return error_set(error, "line %zu: %s", lines->number + 1, cause);
}

// Decodes the bytes that have arrived, and puts a NUL behind them.
static bool refill(Lines *lines, bool *ended, Error *error) {
    Buffer *text = &lines->text;
    if (!lines->is_marked && lines->place.next > 0) {
        text->size -= lines->place.next;
        memmove(text->data, text->data + lines->place.next, text->size + 1);
        lines->place.next = 0;
    }
    const size_t held = source_fill(lines->source, lines->utf16 ? LONGEST_UTF16_CHARACTER : 1);
    size_t left = held, room = 2 * held;
    char *from = (char *)source_bytes(lines->source), *to = buffer_extend(text, room + 1, error);
    if (!to)
        return false;
    if (lines->utf16) {
        // It stops before a fault, which shows as no progress once the sound lines are taken.
        (void)iconv(lines->utf16, &from, &left, &to, &room);
    } else {
        to = mempcpy(to, from, held);
        left = 0;
    }
    *to = '\0';
    text->size = (size_t)(to - (char *)text->data);
    source_advance(lines->source, held - left);
    *ended = held == 0;
    return left < held || (source_check(lines->source, error) &&
                           (*ended || refuse_line(lines, "truncated or damaged UTF-16", error)));
}

// Waits for the whole of the next line, unless it passes a limit first.
static bool find_line_end(Lines *lines, size_t *length, Error *error) {
    TextPlace *place = &lines->place;
    for (bool ended = false; !ended;) {
        if (place->after_return && place->next < lines->text.size) {
            place->next += lines->text.data[place->next] == '\n';
            place->after_return = false;
        }
        *length += strcspn((const char *)lines->text.data + place->next + *length, "\r\n");
        if (*length > LONGEST_LINE)
            return refuse_line(lines, "longer than the limit of 16 MiB", error);
        if (*length > 0 && place->bytes + *length > (size_t)lines->limit * MEBIBYTE)
            return error_set(
                error, "line %zu: %s is longer than the limit of %d MiB", lines->number + 1,
                lines->limit == TEXT_LIMIT_FRAME ? "one frame" : "the text", (int)lines->limit);
        if (place->next + *length < lines->text.size)
            break;
        if (!refill(lines, &ended, error))
            return false;
    }
    return true;
}

bool lines_next(Lines *lines, char **line, Error *error) {
    TextPlace *place = &lines->place;
    size_t length = 0;
    *line = NULL;
    if ((!lines->text.capacity && !start(lines, error)) || !find_line_end(lines, &length, error))
        return false;
    if (place->next == lines->text.size)
        return true;
    const uint8_t *text = lines->text.data + place->next;
    const bool has_ending = place->next + length < lines->text.size;
    if (has_ending && text[length] == '\0')
        return refuse_line(lines, "not text in UTF-8, or in UTF-16 with a byte order mark", error);
    if (place->lines == MOST_LINES)
        return refuse_line(lines, "past the limit of 10,000,000 lines in a list or a frame", error);
    if (lines->is_marked && place->lines - lines->mark.lines == MOST_LINES_AHEAD)
        return refuse_line(lines, "past the limit of 1,000,000 lines without data", error);
    lines->line.size = 0;
    if (!(*line = buffer_extend(&lines->line, length + 1, error)))
        return false;
    *(char *)mempcpy(*line, text, length) = '\0';
    *place = (TextPlace){place->next + length + has_ending, place->bytes + length + 1,
                         place->lines + 1, text[length] == '\r'};
    lines->number++;
    return true;
}

void lines_mark(Lines *lines) {
    lines->mark = lines->place;
    lines->is_marked = true;
}

void lines_rewind(Lines *lines) {
    lines->number -= lines->place.lines - lines->mark.lines;
    lines->place = lines->mark;
    lines->is_marked = false;
}

void lines_renew_limits(Lines *lines) {
    lines->place.bytes = lines->place.lines = 0;
}

void lines_free(Lines *lines) {
    if (lines->utf16)
        (void)iconv_close(lines->utf16);
    buffer_free(&lines->text);
    buffer_free(&lines->line);
}

bool lines_blame(const Lines *lines, Error *error) {
    char place[32];
    (void)snprintf(place, sizeof place, "line %zu", lines->number);
    return error_blame(error, place);
}
