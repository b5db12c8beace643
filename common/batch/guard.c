#include "common/batch/guard.h"

#include "common/base/output_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

// The extension may come from an input's name, as with %f.
static bool check_extension(const Output *output, const char *name, Error *error) {
    const char *extension = path_extension(name);
    const Format named = format_from_name(extension);
    const bool misleads = named != FORMAT_UNKNOWN ? named != output->format
                                                  : format_is_never_written(extension) ||
                                                        (strcasecmp(extension, "txt") == 0 &&
                                                         !format_is_textual(output->format));
    return !misleads || output->format_given || output->is_stream ||
           error_usage(error, "%s: this would be a %s file named .%s; end the name in .%s", name,
                       format_title(output->format), extension, format_name(output->format));
}

static bool check_output(const Batch *batch, const Output *output, Error *error) {
    const char *pattern = output->pattern;
    const Invocation *invocation = &batch->invocation;
    if (output->fields.by_axis && !output->axis)
        return error_usage(error, "%s: %%a is only for flow written as x and y pictures (jpg)",
                           pattern);
    if (output->fields.by_partner && batch->layout.grouping == GROUP_SINGLE)
        return error_usage(error, "%s: %%S, %%F and %%P are for the second input of a pair",
                           pattern);
    if (folder_exists(pattern) || pattern[strlen(pattern) - 1] == '/')
        return error_usage(error,
                           "%s is a folder; name a file, or a template such as FOLDER/%%s.%s",
                           pattern, format_name(output->format));
    if (invocation->resume && output->is_stream)
        return error_usage(error,
                           "-r keeps files, so it needs -o with a file or a template, not %s",
                           output_name(pattern));
    if (path_is_dash(pattern) && !format_is_textual(output->format) && !invocation->dry_run &&
        isatty(STDOUT_FILENO))
        return error_usage(error, "not writing binary %s to a terminal; use -o FILE or a pipe",
                           format_name(output->format));
    for (const Output *other = batch->outputs; other < output; other++)
        if (!(output->axis && other->axis) && outputs_clash(pattern, other->pattern))
            return error_usage(error, "two outputs are both %s", pattern);
    for (size_t i = 0; i < BATCH_MAX_SIDE_INPUTS && batch->side_templates[i]; i++)
        if (outputs_clash(pattern, batch->side_templates[i]))
            return error_usage(error, "%s: this output would overwrite an input", pattern);
    return output_check_descriptor(pattern, error) || error_blame(error, pattern);
}

bool guard_check_outputs(const Batch *batch, Error *error) {
    for (size_t i = 0; i < batch->output_count; i++)
        if (!check_output(batch, &batch->outputs[i], error))
            return false;
    return true;
}

static uint64_t identity_of(const struct stat *status) {
    return hash_number(status->st_dev, status->st_ino);
}

static bool add_input(void *map, const char *path, size_t side, Error *error) {
    struct stat status;
    if (!path || !path_stat(path, &status))
        return true;
    uint64_t *value = hash_map_insert(map, identity_of(&status), error);
    if (value)
        *value = side + 1;
    return value != NULL;
}

// A list can name as many inputs as there are outputs, so each is looked up only once.
static bool identify_inputs(Guard *guard, bool folders, Error *error) {
    const Batch *batch = guard->batch;
    HashMap *map = folders ? &guard->folders : &guard->files;
    if (map->words > 0)
        return true;
    map->words = 1;
    bool ok = add_input(map, batch->invocation.list, 0, error);
    for (size_t i = 0; ok && i < BATCH_MAX_SIDE_INPUTS; i++)
        ok = add_input(map, batch->side_inputs[i], 0, error);
    return ok && inputs_visit(batch->inputs, folders, add_input, map, error);
}

static size_t input_side_of_folder(const Guard *guard, const char *folder) {
    struct stat status;
    const uint64_t *side =
        stat(folder, &status) == 0 ? hash_map_find(&guard->folders, identity_of(&status)) : NULL;
    return side ? (size_t)*side : 0;
}

// Most outputs lie in the folder of the one before, so that is looked up once.
static bool enter_folder(Guard *guard, size_t output, const char *name, Error *error) {
    char folder[PATH_MAX], resolved[2 * PATH_MAX];
    path_folder(name, folder);
    if (strcmp(folder, guard->last_folders[output].given) == 0)
        return true;
    if (!identify_inputs(guard, true, error))
        return false;
    output_resolve(folder, resolved);
    // Where such a name leads cannot be looked up, and it may be to an input.
    if (strstr(resolved, "/../") || strcmp(path_file_name(resolved), "..") == 0)
        return error_usage(error, "%s: '..' follows a folder that does not exist", name);
    memcpy(guard->last_folders[output].given, folder, strlen(folder) + 1);
    guard->last_folders[output].hash = hash_text(0, resolved);
    guard->last_folders[output].side = input_side_of_folder(guard, folder);
    return true;
}

// What follows a template's last field, and its last slash.
static const char *fixed_ending(const char *pattern) {
    const char *name = path_file_name(pattern), *field = strrchr(name, '%');
    if (!field)
        return name;
    field += 1 + strspn(field + 1, "0123456789");
    return *field ? field + 1 : field;
}

static bool may_meet(const Output *first, const Output *second) {
    if (first == second || (first->axis && second->axis))
        return false;
    const char *a = fixed_ending(first->pattern), *b = fixed_ending(second->pattern);
    const size_t a_length = strlen(a), b_length = strlen(b);
    return a_length < b_length ? strcmp(a, b + b_length - a_length) == 0
                               : strcmp(a + a_length - b_length, b) == 0;
}

// Names that differ by their number alone need no claim, so an endless pipe takes no memory.
static bool needs_claim(const Batch *batch, const Output *output) {
    const TemplateFields fields = output->fields;
    bool needs = !fields.by_index || fields.by_stem || fields.by_folder || fields.by_partner;
    for (size_t i = 0; i < batch->output_count; i++)
        needs |= may_meet(output, &batch->outputs[i]);
    return needs && !output->is_stream;
}

// Links are followed in a template's folders, and all the way in a fixed name.
bool guard_claim(Guard *guard, size_t output, const char *name, Error *error) {
    const Batch *batch = guard->batch;
    const Output *own = &batch->outputs[output];
    char resolved[2 * PATH_MAX];
    if (!needs_claim(batch, own))
        return true;
    const char *path = name;
    if (template_is_fixed(own->fields)) {
        output_resolve(name, resolved);
        path = resolved;
    }
    guard->claims.words = 1;
    uint64_t *owner =
        enter_folder(guard, output, path, error)
            ? hash_map_insert(&guard->claims,
                              hash_text(guard->last_folders[output].hash, path_file_name(path)),
                              error)
            : NULL;
    if (!owner || *owner == 0)
        return owner && (*owner = output + 1);
    if (*owner != output + 1)
        return error_usage(error, "%s: two outputs, %s and %s, would get this name", name,
                           batch->outputs[*owner - 1].pattern, own->pattern);
    const bool lacks_partner = batch->layout.grouping == GROUP_LISTED && !own->fields.by_partner;
    return error_usage(error, "%s: two results would get this name; put %%d%s in the output's name",
                       name,
                       !own->fields.by_stem ? " or %s"
                       : lacks_partner      ? " or %S"
                                            : "");
}

// A folder gives pictures and fields by their first bytes too, so their extension does not matter.
static bool joins_inputs(const Guard *guard, size_t output, const char *path, size_t side) {
    const Format format = guard->batch->outputs[output].format;
    if (side == 0 || *path_file_name(path) == '.')
        return false;
    const FileFilter takes = guard->batch->layout.readers[side - 1].takes;
    char typical[PATH_MAX + 16];
    (void)snprintf(typical, sizeof typical, "%s.%s", path, format_name(format));
    return takes(path) || (!format_is_textual(format) && format_from_path(path) == FORMAT_UNKNOWN &&
                           takes(typical));
}

static bool is_side_file(const struct stat *output, const Buffer *side_files) {
    struct stat status;
    for (size_t i = 0; i < BATCH_MAX_SIDE_INPUTS && side_files[i].size > 0; i++)
        if (stat((const char *)side_files[i].data, &status) == 0 &&
            identity_of(&status) == identity_of(output))
            return true;
    return false;
}

bool guard_check_file(Guard *guard, size_t output, const char *name,
                      const Buffer side_files[BATCH_MAX_SIDE_INPUTS], Error *error) {
    char target[PATH_MAX];
    struct stat status;
    if (guard->batch->outputs[output].is_stream)
        return true;
    bool exists = lstat(name, &status) == 0;
    const char *path = name;
    if (exists && S_ISLNK(status.st_mode) &&
        (exists = realpath(name, target) && stat(target, &status) == 0))
        path = target;
    if (!enter_folder(guard, output, path, error) ||
        (exists && !identify_inputs(guard, false, error)))
        return false;
    const bool joins = joins_inputs(guard, output, path, guard->last_folders[output].side);
    if (exists && S_ISREG(status.st_mode) &&
        (joins || hash_map_find(&guard->files, identity_of(&status)) ||
         is_side_file(&status, side_files)))
        return error_usage(error, "%s: this output would overwrite an input", name);
    if (joins)
        return error_usage(error,
                           "%s: the next run would take this output for an input; write "
                           "outside the input folder, or in a folder within it",
                           name);
    return check_extension(&guard->batch->outputs[output], name, error);
}

void guard_free(Guard *guard) {
    hash_map_free(&guard->claims);
    hash_map_free(&guard->folders);
    hash_map_free(&guard->files);
    *guard = (Guard){.batch = guard->batch};
}
