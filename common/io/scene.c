#include "common/io/scene.h"

#include "common/base/text.h"
#include "common/io/lines.h"
#include "common/io/reader.h"

#include <string.h>
#include <strings.h>

static bool read_entries(Lines *lines, Scene *scene, Error *error) {
    size_t is_int = 0;
    for (char *line; lines_next(lines, &line, error);) {
        if (!line) {
            scene->whole_pixels = is_int != 0;
            return scene->disparities > 0 ||
                   error_set(error, "no ndisp= line, so not a calib.txt of Middlebury");
        }
        const char *key = text_trim(strsep(&line, "="));
        size_t *value = strcasecmp(key, "ndisp") == 0   ? &scene->disparities
                        : strcasecmp(key, "width") == 0 ? &scene->width
                        : strcasecmp(key, "isint") == 0 ? &is_int
                                                        : NULL;
        if (value && line && !text_parse_count(text_trim(line), value))
            return error_set(error, "line %zu: %s is not a whole number", lines->number, key);
    }
    return false;
}

bool scene_read_file(const char *path, Scene *scene, Error *error) {
    *scene = (Scene){0};
    Reader *file = reader_open(path, error);
    Lines lines = {.source = file ? reader_source(file) : NULL};
    const bool done = file && read_entries(&lines, scene, error);
    lines_free(&lines);
    reader_close(file);
    if (!done)
        error_prefix(error, source_name(path));
    return done;
}
