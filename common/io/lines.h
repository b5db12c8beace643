// Text as editors and spreadsheets save it, a line at a time. Lines may end with LF, CRLF or CR. A
// byte order mark is dropped, and UTF-16 after one becomes UTF-8; other bytes pass unchanged.
#pragma once

#include "common/io/source.h"

typedef enum { ENCODING_UNSEEN, ENCODING_BYTES, ENCODING_UTF16_LE, ENCODING_UTF16_BE } TextEncoding;

// Start with `(Lines){.source = source}`.
typedef struct {
    Source *source;
    size_t number; // of the last line, from 1
    TextEncoding encoding;
    bool after_return; // the last line ended with CR, so an LF may follow
    Buffer text;
} Lines;

// Sets `*line` to the next line without its ending, or to NULL at the end. The caller may change
// the text, which lasts until the next call. Fails for data that is not text, and for a line
// of over 16 MiB.
bool lines_next(Lines *lines, char **line, Error *error) MUST_CHECK;

// Leaves the source open.
void lines_free(Lines *lines);

// Names a line before the cause. Returns false.
bool lines_blame(size_t number, Error *error);

// Hands each line of a file, or of stdin for "-", to `take`. The error names the line that `take`
// refused, and the caller names the file.
bool lines_read_file(const char *path, bool (*take)(void *context, char *line, Error *error),
                     void *context, Error *error) MUST_CHECK;
