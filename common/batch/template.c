#include "common/batch/template.h"

#include "common/base/path.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DIGITS = 20 };

typedef struct {
    char letter; // 0 for a bad field
    int digits;
    size_t length;
} Field;

static Field read_field(const char *percent) {
    const size_t width_length = strspn(percent + 1, "0123456789");
    const long digits = width_length > 0 ? strtol(percent + 1, NULL, 10) : 0;
    const char letter = percent[1 + width_length];
    if (!letter || !strchr(width_length > 0 ? "d" : "dksfpSFPa%", letter) || digits > MAX_DIGITS)
        return (Field){0};
    return (Field){letter, (int)digits, width_length + 2};
}

bool template_inspect(const char *pattern, TemplateFields *fields, Error *error) {
    *fields = (TemplateFields){0};
    for (const char *at = strchr(pattern, '%'); at;) {
        const Field field = read_field(at);
        if (!field.letter)
            return error_usage(
                error,
                "%s: a template knows %%d, %%05d, %%s, %%f, %%p, %%S, %%F, %%P, %%k and "
                "%%a; write %%%% for a percent sign",
                pattern);
        fields->by_index |= field.letter == 'd';
        fields->by_stem |= field.letter == 's' || field.letter == 'f';
        fields->by_partner |= isupper(field.letter) != 0;
        fields->by_folder |= field.letter == 'p';
        fields->by_axis |= field.letter == 'a';
        fields->by_shard |= field.letter == 'k';
        at = strchr(at + field.length, '%');
    }
    return true;
}

static bool append_file_name(Buffer *name, const char *path, bool whole, Error *error) {
    const char *file = path_is_dash(path) ? "stdin" : path_file_name(path);
    return buffer_append(name, file, whole ? strlen(file) : (size_t)path_stem_length(file), error);
}

static bool append_folder_name(Buffer *name, const char *path, Error *error) {
    char folder[PATH_MAX], resolved[PATH_MAX];
    path_folder(path, folder);
    const char *part = path_file_name(folder);
    if ((strcmp(part, ".") == 0 || strcmp(part, "..") == 0) && realpath(folder, resolved))
        part = path_file_name(resolved);
    return buffer_printf(name, error, "%s", *part ? part : "root");
}

// With the count in the name, a run with other shards cannot take this file for its own.
static bool append_shard(Buffer *name, const NameParts *parts, Error *error) {
    const size_t count = parts->shard_count > 0 ? parts->shard_count : 1;
    return buffer_printf(name, error, "%0*zu-of-%zu", snprintf(NULL, 0, "%zu", count), parts->shard,
                         count);
}

bool template_expand(const char *pattern, const NameParts *parts, Buffer *name, Error *error) {
    name->size = 0;
    bool ok = true;
    while (ok && *pattern) {
        const Field field = *pattern == '%' ? read_field(pattern) : (Field){0};
        const char *path = isupper(field.letter) ? parts->partner_path : parts->input_path;
        const int letter = tolower(field.letter);
        const size_t plain = *pattern == '%' ? 1 : strcspn(pattern, "%");
        if (letter == 'd')
            ok = buffer_printf(name, error, "%0*zu", field.digits, parts->number);
        else if (letter == 'k')
            ok = append_shard(name, parts, error);
        else if (letter == 's' || letter == 'f')
            ok = append_file_name(name, path, letter == 'f', error);
        else if (letter == 'p')
            ok = append_folder_name(name, path, error);
        else if (letter == 'a')
            ok = buffer_append(name, &parts->axis, 1, error);
        else
            ok = buffer_append(name, pattern, plain, error);
        pattern += field.letter ? field.length : plain;
    }
    return ok && buffer_append(name, "", 1, error);
}

bool template_fixed_folder(const char *pattern, Buffer *folder, Error *error) {
    size_t kept = 0;
    folder->size = 0;
    for (const char *at = pattern; *at && (*at != '%' || *++at == '%'); at++) {
        if (!buffer_append(folder, at, 1, error))
            return false;
        kept = *at == '/' ? folder->size : kept;
    }
    folder->size = kept;
    return buffer_append(folder, "", 1, error);
}
