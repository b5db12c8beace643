#include "common/io/tiff_file.h"

#include "common/io/format.h"
#include "common/io/raster.h"

#include <string.h>

enum { SIGNATURE_BYTES = 4, MOST_FIELDS = UINT16_MAX, MOST_TEXT_BYTES = 1 << 12 };

size_t tiff_type_size(unsigned type) {
    static const uint8_t sizes[] = {0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8};
    return type < COUNT_OF(sizes) ? sizes[type] : 0;
}

static size_t offset_size(const TiffFile *file) {
    return file->big ? 8 : 4;
}

bool tiff_file_claim(TiffFile *file, uint64_t offset, uint64_t size, Error *error) {
    Source *source = file->source;
    uint64_t end = 0;
    if (__builtin_add_overflow(offset, size, &end) || (source->is_regular && end > file->size))
        return source_ran_out(source, "TIFF", error);
    if (!source->is_regular && end > file->passed.size &&
        !source_take(source, end - file->passed.size, "TIFF", &file->passed, error))
        return false;
    file->reach = end > file->reach ? end : file->reach;
    return true;
}

bool tiff_file_read(TiffFile *file, uint64_t offset, size_t size, uint8_t *bytes, Error *error) {
    if (!tiff_file_claim(file, offset, size, error))
        return false;
    if (file->source->is_regular)
        return source_read_at(file->source, file->origin + offset, size, bytes) ||
               source_ran_out(file->source, "TIFF", error);
    memcpy(bytes, file->passed.data + offset, size);
    return true;
}

static bool read_number(TiffFile *file, uint64_t offset, size_t size, uint64_t *number,
                        Error *error) {
    uint8_t bytes[sizeof *number];
    if (!tiff_file_read(file, offset, size, bytes, error))
        return false;
    *number = unsigned_value(bytes, size, file->big_endian);
    return true;
}

bool tiff_file_start(TiffFile *file, Source *source, uint64_t *first, Error *error) {
    const uint8_t *signature = source_bytes(source);
    *file = (TiffFile){.source = source,
                       .big = signature[2] + signature[3] == BIGTIFF_VERSION,
                       .big_endian = signature[0] == 'M',
                       .passed = file->passed,
                       .scratch = file->scratch};
    file->passed.size = 0;
    if (source->is_regular && !source_locate(source, &file->origin, &file->size))
        return source_ran_out(source, "TIFF", error);
    return read_number(file, offset_size(file), offset_size(file), first, error);
}

void tiff_file_leave(TiffFile *file) {
    if (file->source->is_regular)
        source_pass(file->source, file->reach);
}

void tiff_file_free(TiffFile *file) {
    buffer_free(&file->passed);
    buffer_free(&file->scratch);
}

bool tiff_file_ends_at(TiffFile *file, uint64_t offset) {
    Source *source = file->source;
    if (offset < file->reach)
        return false;
    if (!source->is_regular) {
        const size_t size = source_fill(source, SIGNATURE_BYTES);
        return size < SIGNATURE_BYTES || format_sniff(source_bytes(source), size) == FORMAT_TIFF;
    }
    uint8_t next[SIGNATURE_BYTES];
    return !source_read_at(source, file->origin + offset, sizeof next, next) ||
           format_sniff(next, sizeof next) == FORMAT_TIFF;
}

static bool parse_field(TiffFile *file, const uint8_t *entry, TiffField *field, Error *error) {
    const size_t width = offset_size(file);
    const uint8_t *value = entry + 4 + width;
    *field = (TiffField){.tag = (unsigned)unsigned_value(entry, 2, file->big_endian),
                         .type = (unsigned)unsigned_value(entry + 2, 2, file->big_endian),
                         .count = unsigned_value(entry + 4, width, file->big_endian),
                         .offset = unsigned_value(value, width, file->big_endian)};
    if (__builtin_mul_overflow(field->count, tiff_type_size(field->type), &field->size))
        return error_set(error, "damaged TIFF: tag %u is too large for any file", field->tag);
    memcpy(field->held, value, width);
    field->is_held = field->size <= width;
    return field->is_held || tiff_file_claim(file, field->offset, field->size, error);
}

bool tiff_read_directory(TiffFile *file, uint64_t offset, TiffDirectory *directory, Error *error) {
    const size_t width = offset_size(file), count_size = file->big ? 8 : 2;
    const size_t entry_size = 4 + 2 * width;
    uint64_t count = 0;
    if (!read_number(file, offset, count_size, &count, error))
        return false;
    if (offset < 2 * width || count > MOST_FIELDS)
        return error_set(error, "damaged TIFF: no directory starts at byte %zu", (size_t)offset);
    file->scratch.size = directory->fields.size = 0;
    uint8_t *entries = buffer_extend(&file->scratch, count * entry_size + width, error);
    TiffField *fields = buffer_extend(&directory->fields, count * sizeof *fields, error);
    if (!entries || !fields ||
        !tiff_file_read(file, offset + count_size, file->scratch.size, entries, error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!parse_field(file, entries + i * entry_size, &fields[i], error))
            return false;
    directory->offset = offset;
    directory->next = unsigned_value(entries + count * entry_size, width, file->big_endian);
    return true;
}

const TiffField *tiff_find(const TiffDirectory *directory, TiffTag tag) {
    const TiffField *fields = (const TiffField *)directory->fields.data;
    for (size_t i = 0; i < directory->fields.size / sizeof *fields; i++)
        if (fields[i].tag == tag && fields[i].size > 0)
            return &fields[i];
    return NULL;
}

uint64_t tiff_number(const TiffFile *file, const TiffDirectory *directory, TiffTag tag,
                     uint64_t otherwise) {
    const TiffField *field = tiff_find(directory, tag);
    return field && field->is_held
               ? unsigned_value(field->held, tiff_type_size(field->type), file->big_endian)
               : otherwise;
}

bool tiff_read_values(TiffFile *file, const TiffField *field, uint8_t *bytes, Error *error) {
    if (!field->is_held)
        return tiff_file_read(file, field->offset, field->size, bytes, error);
    memcpy(bytes, field->held, field->size);
    return true;
}

// Up to `most` bytes of the values, and a NUL.
static uint8_t *load_values(TiffFile *file, TiffField field, uint64_t most, Error *error) {
    field.size = field.size < most ? field.size : most;
    file->scratch.size = 0;
    uint8_t *bytes = buffer_extend(&file->scratch, field.size + 1, error);
    if (!bytes || !tiff_read_values(file, &field, bytes, error))
        return NULL;
    bytes[field.size] = '\0';
    return bytes;
}

bool tiff_read_numbers(TiffFile *file, const TiffField *field, Buffer *numbers, Error *error) {
    numbers->size = 0;
    if (!field)
        return true;
    const size_t size = tiff_type_size(field->type);
    const uint8_t *bytes = load_values(file, *field, field->size, error);
    uint64_t *values = bytes ? buffer_extend(numbers, field->count * sizeof *values, error) : NULL;
    for (size_t i = 0; values && i < field->count; i++)
        values[i] = unsigned_value(bytes + i * size, size, file->big_endian);
    return values != NULL;
}

const char *tiff_read_text(TiffFile *file, const TiffField *field, Error *error) {
    return field ? (const char *)load_values(file, *field, MOST_TEXT_BYTES, error) : "";
}
