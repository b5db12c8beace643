// Builds a TIFF of one directory: the header, the directory, its values, and last the samples.
#pragma once

#include "common/io/tiff_file.h"

// Set the first three members.
typedef struct {
    Buffer *out;
    bool big, big_endian;
    size_t origin, next_entry; // in `out`
} TiffWriter;

// Appends the header and room for exactly `field_count` fields.
bool tiff_writer_start(TiffWriter *writer, size_t field_count, Error *error) MUST_CHECK;

// Adds a field, in the order of tags, and gives the place of its zeroed values in `out`.
bool tiff_writer_add(TiffWriter *writer, TiffTag tag, unsigned type, size_t count, size_t *place,
                     Error *error) MUST_CHECK;

// Sets `size` bytes at a place in `out` to a whole number.
void tiff_writer_set(const TiffWriter *writer, size_t place, size_t size, uint64_t value);

// The offset, within the TIFF, of the next byte appended to `out`.
static inline uint64_t tiff_writer_offset(const TiffWriter *writer) {
    return writer->out->size - writer->origin;
}
