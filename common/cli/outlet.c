#include "common/cli/outlet.h"

#include "common/base/path.h"
#include "common/cli/folder.h"
#include "common/cli/output_file.h"

#include <string.h>
#include <unistd.h>

static bool check(const Pipeline *pipeline, const Outlet *outlet, Format format, bool is_text,
                  Error *error) {
    const char *pattern = outlet->pattern;
    if (outlet->kind.by_axis && !outlet->axis)
        return error_set(error, "%s: %%a is only for flow written as x and y pictures (jpg)",
                         pattern);
    if (outlet->kind.by_partner && pipeline->grouping == GROUP_SINGLE)
        return error_set(error, "%s: %%S, %%F and %%P are for the second input of a pair", pattern);
    if (folder_exists(pattern) || pattern[strlen(pattern) - 1] == '/')
        return error_set(error, "%s is a folder; name a file, or a template such as FOLDER/%%s.%s",
                         pattern, format_name(format));
    if (pipeline->selection.resume && outlet->is_stream)
        return error_set(error,
                         "-r goes by the files that exist, so it needs -o with a file or a "
                         "template, not %s",
                         output_name(pattern));
    if (path_is_dash(pattern) && !is_text && !pipeline->selection.dry_run && isatty(STDOUT_FILENO))
        return error_set(error, "not writing binary %s to a terminal; use -o FILE or a pipe",
                         format_name(format));
    return true;
}

static bool describe(const Pipeline *pipeline, size_t destination, Outlet *outlet, Error *error) {
    const char *path = pipeline->destinations[destination].path;
    const Format format = pipeline->destinations[destination].format;
    const bool is_text = format == FORMAT_TSV || format == FORMAT_COLMAP;
    *outlet = (Outlet){.pattern = path ? path : "-", .axis = pipeline->axes[destination]};
    if (!naming_inspect(outlet->pattern, &outlet->kind, error))
        return false;
    const TemplateKind kind = outlet->kind;
    const bool joins =
        pipeline->gathers ? !kind.by_stem : format == FORMAT_TSV || format == FORMAT_Y4M;
    outlet->is_stream = output_is_stream(outlet->pattern);
    outlet->is_fixed = !kind.by_index && !kind.by_stem && !kind.by_folder && !kind.by_partner;
    outlet->shares_files = outlet->is_stream || (joins && !kind.by_index);
    outlet->own_files = !outlet->shares_files && !outlet->is_fixed;
    outlet->keeps_the_rest = outlet->is_stream || (is_text && !pipeline->stateful);
    return check(pipeline, outlet, format, is_text, error);
}

bool outlets_describe(const Pipeline *pipeline, Outlet *outlets, Error *error) {
    for (size_t i = 0; i < pipeline->destination_count; i++) {
        const Outlet *outlet = &outlets[i];
        if (!describe(pipeline, i, &outlets[i], error))
            return false;
        for (const Outlet *other = outlets; other < outlet; other++)
            if (!(outlet->kind.by_axis && other->kind.by_axis) &&
                outputs_clash(outlet->pattern, other->pattern))
                return error_set(error, "two outputs are both %s", outlet->pattern);
    }
    return true;
}
