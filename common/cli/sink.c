#include "common/cli/sink.h"

#include "common/cli/freshness.h"
#include "common/cli/report.h"

#include <string.h>

static const char *current_name(const Sink *sink) {
    return (const char *)sink->name.data;
}

static const char *shown_name(const Sink *sink) {
    return output_name(current_name(sink));
}

static bool blame_output(const Sink *sink, Error *error) {
    return error_blame(error, shown_name(sink));
}

static bool is_spoiled(const Sink *sink) {
    return sink->lacks_item && !sink->outlet->keeps_the_rest;
}

static SinkResult write_item(Sink *sink, const char *input_path, const Encoding *encoding,
                             Error *error) {
    const Buffer *header = &encoding->header;
    if (!sink->file.open) {
        sink->header.size = 0;
        sink->was_opened = true;
        if (!buffer_append(&sink->header, header->data, header->size, error) ||
            !output_file_open(&sink->file, current_name(sink), error) ||
            !output_file_write(&sink->file, header->data, header->size, error))
            return SINK_BROKEN;
    } else if (header->size != sink->header.size ||
               (header->size > 0 && memcmp(header->data, sink->header.data, header->size) != 0)) {
        error_format(error, "%s differs in size or kind from what this output already holds",
                     input_path);
        sink->lacks_item = true;
        return SINK_ITEM_REFUSED;
    }
    if (!output_file_write(&sink->file, encoding->body.data, encoding->body.size, error))
        return SINK_BROKEN;
    sink->ends_blank = encoding->body.size == 0;
    if (sink->items_in_file++ == 0)
        sink->starts_blank = sink->ends_blank;
    return SINK_WRITTEN;
}

SinkResult sink_put(Sink *sink, const char *name, const char *input_path, uint64_t origin,
                    const Encoding *encoding, Error *error) {
    if (sink->name.size == 0 || strcmp(current_name(sink), name) != 0) {
        if (!sink_flush(sink, error) || !buffer_append(&sink->name, name, strlen(name) + 1, error))
            return SINK_BROKEN;
    }
    sink->origin = origin_add(sink->origin, origin);
    sink->lacks_item |= !encoding && !sink->outlet->own_files;
    if (!encoding || is_spoiled(sink))
        return SINK_WRITTEN;
    const SinkResult result = write_item(sink, input_path, encoding, error);
    if (result != SINK_WRITTEN)
        blame_output(sink, error);
    else if (sink->outlet->own_files && !sink_flush(sink, error))
        return SINK_BROKEN;
    return result;
}

bool sink_append(Sink *sink, const Buffer *bytes, Error *error) {
    return !sink->file.open || output_file_write(&sink->file, bytes->data, bytes->size, error) ||
           blame_output(sink, error);
}

bool sink_flush(Sink *sink, Error *error) {
    if (is_spoiled(sink))
        output_file_discard(&sink->file);
    if (sink->pipeline->rows_show_frames && sink->file.open && sink->items_in_file > 1 &&
        (sink->starts_blank || sink->ends_blank))
        report_warning("%s: its %s frame has no rows, so other tools may miscount the frames; -o "
                       "FOLDER/%%05d.tsv gives each a table",
                       shown_name(sink), sink->ends_blank ? "last" : "first");
    output_file_set_origin(&sink->file, sink->origin);
    if ((sink->lacks_item && !output_file_backdate(&sink->file, error)) ||
        !output_file_commit(&sink->file, error))
        return blame_output(sink, error);
    sink->name.size = sink->items_in_file = 0;
    sink->origin = 0;
    sink->lacks_item = false;
    return true;
}

void sink_free(Sink *sink) {
    Error ignored;
    if (!sink->was_opened && sink->outlet->is_stream) // or a FIFO's reader would wait for ever
        sink->was_opened = output_file_open(&sink->file, sink->outlet->pattern, &ignored);
    output_file_discard(&sink->file);
    buffer_free(&sink->name);
    buffer_free(&sink->header);
}
