// The command that pipes in a video, fit to be pasted into a shell.
#include "common/io/codecs.h"

#include <string.h>

static const char PLAIN_CHARACTERS[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:,+%@";

// Whether a terminal shows the text as it is: UTF-8 with no control characters.
static bool is_printable(const char *text) {
    for (const uint8_t *byte = (const uint8_t *)text; *byte;) {
        const uint8_t first = *byte++;
        if (first < ' ' || (first >= 0x7f && first < 0xc2) || first > 0xf4)
            return false;
        for (int rest = (first >= 0xc2) + (first >= 0xe0) + (first >= 0xf0); rest > 0; rest--)
            if ((*byte++ & 0xc0) != 0x80)
                return false;
    }
    return true;
}

static bool append_quoted(Buffer *word, const char *text, Error *error) {
    if (text[strspn(text, PLAIN_CHARACTERS)] == '\0')
        return buffer_printf(word, error, "%s", text);
    const bool printable = is_printable(text);
    bool done = buffer_printf(word, error, "%s'", printable ? "" : "$");
    for (const char *c = text; done && *c; c++) {
        if (!printable && !strchr(PLAIN_CHARACTERS, *c))
            done = buffer_printf(word, error, "\\%03o", (uint8_t)*c);
        else if (*c == '\'')
            done = buffer_printf(word, error, "'\\''");
        else
            done = buffer_printf(word, error, "%c", *c);
    }
    return done && buffer_printf(word, error, "'");
}

bool video_refuse(const char *title, const Demuxer *demuxer, Error *error) {
    const bool named = demuxer->source.is_regular && !demuxer->source.is_stdin;
    const char *path = named ? demuxer->path : "VIDEO";
    // ffmpeg would take "-" for stdin and "a:b" for a protocol.
    const bool misleads = path[0] != '/' && (path[0] == '-' || strchr(path, ':'));
    Buffer word = {0};
    if (buffer_printf(&word, error, "%s", misleads ? "./" : "") &&
        append_quoted(&word, path, error))
        error_format(error,
                     "%s video is not read directly; give - as the operand and pipe it in from: "
                     "ffmpeg -v error -i %s -fps_mode passthrough -pix_fmt gray -f yuv4mpegpipe -",
                     title, (const char *)word.data);
    buffer_free(&word);
    return false;
}
