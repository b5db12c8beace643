#include "common/io/scene.h"

#include "common/base/text.h"
#include "common/io/lines.h"

#include <string.h>
#include <strings.h>

static bool read_entry(void *context, char *line, Error *error) {
    Scene *scene = context;
    size_t is_int = scene->whole_pixels;
    const char *key = text_trim(strsep(&line, "="));
    size_t *value = strcasecmp(key, "ndisp") == 0   ? &scene->disparities
                    : strcasecmp(key, "width") == 0 ? &scene->width
                    : strcasecmp(key, "isint") == 0 ? &is_int
                                                    : NULL;
    if (value && line && !text_parse_count(text_trim(line), value))
        return error_set(error, "%s is not a whole number", key);
    scene->whole_pixels = is_int != 0;
    return true;
}

bool scene_read_file(const char *path, Scene *scene, Error *error) {
    *scene = (Scene){0};
    return (lines_read_file(path, read_entry, scene, error) &&
            (scene->disparities > 0 ||
             error_set(error, "no ndisp= line, so not a calib.txt of Middlebury"))) ||
           source_blame(path, error);
}
