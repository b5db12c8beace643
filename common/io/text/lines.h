// Text as editors and spreadsheets save it, a line at a time. Lines may end with LF, CRLF or CR. A
// byte order mark is dropped, and UTF-16 after one becomes UTF-8; other bytes pass unchanged.
#pragma once

#include "common/io/source.h"

#include <iconv.h>

// In MiB: of a calibration or a homography, of a list, and of one frame of a table.
typedef enum { TEXT_LIMIT_SMALL = 1, TEXT_LIMIT_LIST = 256, TEXT_LIMIT_FRAME = 1024 } TextLimit;

typedef struct {
    size_t next;         // in the decoded text
    size_t bytes, lines; // that count towards the limits
    bool after_return;   // the last line ended with CR, so an LF may follow
} TextPlace;

// Set `source` and `limit`, and zero the rest.
typedef struct {
    Source *source;
    TextLimit limit;
    size_t number; // of the last line, from 1
    TextPlace place, mark;
    bool is_marked;
    iconv_t utf16; // NULL for other text
    Buffer text, line;
} Lines;

// Sets `*line` to the next line without its ending, or to NULL at the end. The caller may change
// the text, which lasts until the next call. Fails for data that is not text, and past a limit.
bool lines_next(Lines *lines, char **line, Error *error) MUST_CHECK;

// Keeps the lines from here on, so that after lines_rewind() they come again, also from a pipe.
void lines_mark(Lines *lines);
void lines_rewind(Lines *lines);

// Counts towards the limits anew, as a reader may that holds nothing of the earlier lines.
void lines_renew_limits(Lines *lines);

// Leaves the source open.
void lines_free(Lines *lines);

// Names the last line before the cause. Returns false.
bool lines_blame(const Lines *lines, Error *error);
