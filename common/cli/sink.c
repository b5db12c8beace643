#include "common/cli/sink.h"

#include "common/base/memory.h"
#include "common/cli/folder.h"
#include "common/cli/report.h"

#include <ctype.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *current_name(const Sink *sink) {
    return (const char *)sink->name.data;
}

static const char *shown_name(const Sink *sink) {
    return strcmp(current_name(sink), "-") == 0 ? "stdout" : current_name(sink);
}

static void blame_output(const Sink *sink, Error *error) {
    error_prefix(error, shown_name(sink));
}

bool sink_start(Sink *sinks, const Pipeline *pipeline, size_t destination, Error *error) {
    Sink *sink = &sinks[destination];
    const char *path = pipeline->destinations[destination].path, *pattern = path ? path : "-";
    const Format format = pipeline->destinations[destination].format;
    *sink = (Sink){.pipeline = pipeline,
                   .all = sinks,
                   .pattern = pattern,
                   .axis = pipeline->axes[destination],
                   .guard.pipeline = pipeline};
    if (!naming_inspect(pattern, &sink->kind, error))
        return false;
    if (sink->kind.by_axis && !sink->axis)
        return error_set(error, "%s: %%a is only for flow written as x and y pictures (jpg)",
                         pattern);
    if (sink->kind.by_partner && pipeline->grouping == GROUP_SINGLE)
        return error_set(error, "%s: %%S, %%F and %%P are for the second input of a pair", pattern);
    if (folder_exists(pattern) || pattern[strlen(pattern) - 1] == '/')
        return error_set(error, "%s is a folder; name a file, or a template such as FOLDER/%%s.%s",
                         pattern, format_name(format));
    const bool is_text = format == FORMAT_TSV || format == FORMAT_COLMAP;
    if (strcmp(pattern, "-") == 0 && !is_text && isatty(STDOUT_FILENO))
        return error_set(error, "not writing binary %s to a terminal; use -o FILE or a pipe",
                         format_name(format));
    const bool stream = output_is_stream(pattern);
    sink->shares_files =
        stream ||
        (pipeline->gathers ? !sink->kind.by_stem : format == FORMAT_TSV || format == FORMAT_Y4M);
    sink->keeps_the_rest = stream || (is_text && !pipeline->stateful);
    return true;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(a, b);
}

// What else, beside %d, would tell the results apart.
static const char *other_field(const Sink *sink) {
    if (!sink->kind.by_stem)
        return " or %s";
    const bool listed = sink->pipeline->grouping == GROUP_LISTED;
    return listed && !sink->kind.by_partner ? " or %S" : "";
}

// A template with %d keeps no names, so each number within `name` is put through it again.
static bool find_numbered(const Sink *sink, const char *name, NameParts parts, bool *found,
                          Error *error) {
    const size_t first = sink->pipeline->first_number, end = first + sink->items_seen;
    Buffer made = {0};
    bool ok = true;
    parts.axis = sink->axis;
    for (const char *start = name; *start; start++) {
        parts.number = 0;
        for (const char *at = start;
             ok && !*found && isdigit((unsigned char)*at) && parts.number < end; at++) {
            parts.number = 10 * parts.number + (size_t)(*at - '0');
            if (parts.number < first || parts.number >= end)
                continue;
            ok = naming_expand(sink->pattern, &parts, &made, error);
            *found =
                ok &&
                strcmp(naming_last_part((const char *)made.data), naming_last_part(name)) == 0 &&
                outputs_clash((const char *)made.data, name);
        }
    }
    buffer_free(&made);
    return ok;
}

static SinkResult check_other_sinks(const Sink *sink, const char *resolved, const NameParts *parts,
                                    Error *error) {
    if (output_is_stream(current_name(sink)))
        return SINK_WRITTEN;
    for (size_t i = 0; i < sink->pipeline->destination_count; i++) {
        const Sink *other = &sink->all[i];
        if (other == sink)
            continue;
        bool taken = tfind(resolved, &other->names_used, compare_names) != NULL;
        if (other->kind.by_index && access(resolved, F_OK) == 0 &&
            !find_numbered(other, resolved, *parts, &taken, error))
            return SINK_BROKEN;
        if (taken) {
            error_format(error, "two outputs, %s and %s, would get this name", other->pattern,
                         sink->pattern);
            return SINK_MISUSED;
        }
    }
    return SINK_WRITTEN;
}

static SinkResult claim_name(Sink *sink, const NameParts *parts, Error *error) {
    bool is_input = false;
    if (!input_guard_check(&sink->guard, current_name(sink), parts->input_path, &is_input, error))
        return SINK_BROKEN;
    if (is_input) {
        error_format(error, "this output would overwrite an input");
        return SINK_MISUSED;
    }
    char resolved[2 * PATH_MAX];
    output_resolve(current_name(sink), resolved);
    const SinkResult result = check_other_sinks(sink, resolved, parts, error);
    if (result != SINK_WRITTEN || sink->kind.by_index)
        return result;
    if (tfind(resolved, &sink->names_used, compare_names)) {
        error_format(error, "two results would get this name; put %%d%s in the output's name",
                     other_field(sink));
        return SINK_MISUSED;
    }
    char *copy = memory_copy_text(resolved, error);
    if (copy && tsearch(copy, &sink->names_used, compare_names))
        return SINK_WRITTEN;
    free(copy);
    memory_exhausted(sink->name.size, error);
    return SINK_BROKEN;
}

static bool commit_file(Sink *sink, Error *error) {
    if (sink->pipeline->rows_show_frames && sink->file.open && sink->items_in_file > 1 &&
        (sink->starts_blank || sink->ends_blank))
        report_warning("%s: its %s frame has no rows, so other tools may miscount the frames; -o "
                       "FOLDER/%%05d.tsv gives each a table",
                       shown_name(sink), sink->ends_blank ? "last" : "first");
    sink->items_in_file = 0;
    return output_file_commit(&sink->file, error);
}

static SinkResult write_item(Sink *sink, const NameParts *parts, const Encoding *encoding,
                             Error *error) {
    const char *input_path = parts->input_path;
    const Buffer *header = &encoding->header;
    const bool other_input = sink->kind.by_stem && strcmp(sink->first_input, input_path) != 0;
    if (other_input && !commit_file(sink, error))
        return SINK_BROKEN;
    if (!sink->file.open || !sink->shares_files) {
        const SinkResult claim = claim_name(sink, parts, error);
        if (claim != SINK_WRITTEN)
            return claim;
        (void)snprintf(sink->first_input, sizeof sink->first_input, "%s", input_path);
        sink->header.size = 0;
        if (!buffer_append(&sink->header, header->data, header->size, error) ||
            !output_file_open(&sink->file, current_name(sink), error) ||
            !output_file_write(&sink->file, header->data, header->size, error))
            return SINK_BROKEN;
    } else if (header->size != sink->header.size ||
               (header->size > 0 && memcmp(header->data, sink->header.data, header->size) != 0)) {
        error_format(error, "%s differs in size or kind from what this output already holds",
                     input_path);
        sink->spoiled = !sink->keeps_the_rest;
        return SINK_ITEM_REFUSED;
    }
    if (!output_file_write(&sink->file, encoding->body.data, encoding->body.size, error))
        return SINK_BROKEN;
    sink->ends_blank = encoding->body.size == 0;
    if (sink->items_in_file++ == 0)
        sink->starts_blank = sink->ends_blank;
    const bool whole = sink->kind.by_index || (sink->kind.by_stem && !sink->shares_files);
    return !whole || commit_file(sink, error) ? SINK_WRITTEN : SINK_BROKEN;
}

SinkResult sink_put(Sink *sink, const NameParts *item, const Encoding *encoding, Error *error) {
    const NameParts parts = {sink->pipeline->first_number + item->number, item->input_path,
                             item->partner_path, sink->axis};
    sink->items_seen = item->number + 1;
    if (!naming_expand(sink->pattern, &parts, &sink->next_name, error))
        return SINK_BROKEN;
    if (!sink->name.data || strcmp(current_name(sink), (const char *)sink->next_name.data) != 0) {
        if (!sink_flush(sink, error))
            return SINK_BROKEN;
        const Buffer last_name = sink->name;
        sink->name = sink->next_name;
        sink->next_name = last_name;
        sink->spoiled = false;
    }
    if (!encoding)
        sink->spoiled = !sink->keeps_the_rest;
    if (!encoding || (sink->spoiled && sink->shares_files))
        return SINK_WRITTEN;
    const SinkResult result = write_item(sink, &parts, encoding, error);
    if (result != SINK_WRITTEN)
        blame_output(sink, error);
    return result;
}

bool sink_flush(Sink *sink, Error *error) {
    if (sink->spoiled)
        output_file_discard(&sink->file);
    if (commit_file(sink, error))
        return true;
    blame_output(sink, error);
    return false;
}

void sink_free(Sink *sink) {
    output_file_discard(&sink->file);
    buffer_free(&sink->name);
    buffer_free(&sink->next_name);
    buffer_free(&sink->header);
    input_guard_free(&sink->guard);
    tdestroy(sink->names_used, free);
}
