#include "common/batch/writer.h"

#include "common/batch/items.h"

#include <string.h>

// `content` is NULL where it is not needed.
static bool write_bytes(OutputFile *file, const Buffer *bytes, uint64_t *content, Error *error) {
    if (content)
        *content = fingerprint_add_bytes(*content, bytes->data, bytes->size);
    return output_write(file->descriptor, bytes->data, bytes->size, error);
}

static Fingerprint fingerprint_of_written(const OutputFile *file, uint64_t content) {
    Fingerprint fingerprint =
        file->direct ? (Fingerprint){0} : fingerprint_of_status(&file->temporary.status);
    fingerprint.content = content;
    return fingerprint;
}

void writer_write_alone(Encoding *encoding, bool fingerprints) {
    OutputFile file;
    Error error;
    uint64_t content = 0, *sum = fingerprints ? &content : NULL;
    encoding->written =
        output_file_open(&file, (const char *)encoding->name.data, &error) &&
        write_bytes(&file, &encoding->header, sum, &error) &&
        (encoding->only_marks_place || write_bytes(&file, &encoding->body, sum, &error)) &&
        output_file_commit(&file, &error);
    if (encoding->written)
        encoding->fingerprint = fingerprint_of_written(&file, content);
    output_file_discard(&file);
}

static const char *name_of(const Writer *writer) {
    return (const char *)writer->name.data;
}

static bool fail_to_write(const Writer *writer, Error *error) {
    error->kind = ERROR_FATAL;
    return writer->name.size > 0 && error_blame(error, output_name(name_of(writer)));
}

static bool append(Writer *writer, const Buffer *bytes, Error *error) {
    return write_bytes(&writer->file, bytes, writer->record ? &writer->entry.output.content : NULL,
                       error);
}

// Rows of text stand by themselves, unless they build on each other.
static bool is_spoiled(const Writer *writer) {
    const Output *output = &writer->batch->outputs[writer->output];
    return writer->lacks_item && !output->is_stream &&
           (!format_is_textual(output->format) || writer->batch->chained);
}

static void enter_in_record(Writer *writer, Fingerprint output) {
    if (!writer->record)
        return;
    writer->entry.name = record_hash_name(writer->record, name_of(writer));
    writer->entry.output = output;
    record_add(writer->record, &writer->entry);
}

static bool link_items(Writer *writer, Error *error) {
    const Output *output = &writer->batch->outputs[writer->output];
    const OutputFile *file = &writer->file;
    if (!output->link || !file->open || file->direct || writer->items < 2)
        return true;
    return output->link(file->descriptor, writer->items, error) &&
           (!writer->record ||
            fingerprint_read_content(file->temporary.path, &writer->entry.output.content) ||
            error_of_system(error, "cannot write"));
}

static bool commit_file(Writer *writer, Error *error) {
    OutputFile *file = &writer->file;
    if (is_spoiled(writer))
        output_file_discard(file);
    const bool is_whole = file->open && !writer->lacks_item;
    if (!link_items(writer, error) || (writer->lacks_item && !output_file_backdate(file, error)) ||
        !output_file_commit(file, error))
        return fail_to_write(writer, error);
    if (is_whole)
        enter_in_record(writer, fingerprint_of_written(file, writer->entry.output.content));
    writer->name.size = writer->withheld.size = writer->items = 0;
    writer->lacks_item = false;
    return true;
}

static bool write_item(Writer *writer, const Encoding *encoding, Error *error) {
    const bool opens = !writer->file.open;
    if (opens) {
        writer->header.size = 0;
        writer->was_opened = true;
        if (!buffer_append(&writer->header, encoding->header.data, encoding->header.size, error) ||
            !output_file_open(&writer->file, name_of(writer), error) ||
            !append(writer, &writer->header, error))
            return false;
    }
    if (encoding->only_marks_place && writer->items == 1 && !writer->is_part)
        return buffer_append(&writer->withheld, encoding->body.data, encoding->body.size, error);
    return append(writer, &encoding->body, error);
}

static bool have_same_bytes(const Buffer *a, const Buffer *b) {
    return a->size == b->size && (a->size == 0 || memcmp(a->data, b->data, a->size) == 0);
}

bool writer_put(Writer *writer, const Item *item, Fingerprint fingerprint, Error *error) {
    const Encoding *encoding = &item->encodings[writer->output];
    if (!have_same_bytes(&writer->name, &encoding->name)) {
        if (!commit_file(writer, error))
            return false;
        if (!buffer_append(&writer->name, encoding->name.data, encoding->name.size, error))
            return fail_to_write(writer, error);
        writer->entry = (RecordEntry){.inputs = output_fingerprint(writer->batch, writer->output)};
    }
    fingerprint_add(&writer->entry.inputs, fingerprint);
    writer->items++;
    if (!append(writer, &writer->withheld, error))
        return fail_to_write(writer, error);
    writer->withheld.size = 0;
    writer->lacks_item |= item->failed;
    if (encoding->written) {
        enter_in_record(writer, encoding->fingerprint);
    } else if (!item->failed && !is_spoiled(writer)) {
        if (writer->file.open && !have_same_bytes(&writer->header, &encoding->header)) {
            writer->lacks_item = true;
            return error_set(error,
                             "%s: %s differs in size or kind from what this output already holds",
                             output_name(name_of(writer)), item->inputs[0]->path);
        }
        if (!write_item(writer, encoding, error))
            return fail_to_write(writer, error);
    }
    return output_mode(&writer->batch->outputs[writer->output]) != OUTPUT_FILE_PER_ITEM ||
           commit_file(writer, error);
}

bool writer_finish(Writer *writer, const Buffer *ending, Error *error) {
    return (!writer->file.open || append(writer, ending, error) || fail_to_write(writer, error)) &&
           commit_file(writer, error);
}

void writer_free(Writer *writer) {
    const Output *output = &writer->batch->outputs[writer->output];
    Error ignored;
    if (!writer->was_opened && output->is_stream) // or a FIFO's reader would wait for ever
        writer->was_opened = output_file_open(&writer->file, output->pattern, &ignored);
    output_file_discard(&writer->file);
    buffer_free(&writer->name);
    buffer_free(&writer->header);
    buffer_free(&writer->withheld);
}
