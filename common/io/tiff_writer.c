#include "common/io/tiff_writer.h"

#include "common/io/codecs.h"

#include <string.h>

enum { ALIGNMENT = 8 };

void tiff_writer_set(const TiffWriter *writer, size_t place, size_t size, uint64_t value) {
    for (size_t i = 0; i < size; i++, value >>= 8)
        writer->out->data[place + (writer->big_endian ? size - 1 - i : i)] = (uint8_t)value;
}

static bool append_zeros(Buffer *out, size_t count, Error *error) {
    const size_t padded = (count + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    uint8_t *room = buffer_extend(out, padded, error);
    if (room)
        memset(room, 0, padded);
    return room != NULL;
}

bool tiff_writer_start(TiffWriter *writer, size_t field_count, Error *error) {
    const size_t width = writer->big ? 8 : 4, count_size = writer->big ? 8 : 2;
    const size_t origin = writer->out->size, header_size = 2 * width;
    if (!append_zeros(writer->out, header_size + count_size + field_count * (4 + 2 * width) + width,
                      error))
        return false;
    memset(writer->out->data + origin, writer->big_endian ? 'M' : 'I', 2);
    tiff_writer_set(writer, origin + 2, 2, writer->big ? BIGTIFF_VERSION : TIFF_VERSION);
    if (writer->big)
        tiff_writer_set(writer, origin + 4, 2, width);
    tiff_writer_set(writer, origin + width, width, header_size);
    tiff_writer_set(writer, origin + header_size, count_size, field_count);
    writer->origin = origin;
    writer->next_entry = origin + header_size + count_size;
    return true;
}

bool tiff_writer_add(TiffWriter *writer, TiffTag tag, unsigned type, size_t count, size_t *place,
                     Error *error) {
    const size_t width = writer->big ? 8 : 4, entry = writer->next_entry;
    const size_t size = count * tiff_type_size(type);
    writer->next_entry += 4 + 2 * width;
    tiff_writer_set(writer, entry, 2, tag);
    tiff_writer_set(writer, entry + 2, 2, type);
    tiff_writer_set(writer, entry + 4, width, count);
    *place = entry + 4 + width;
    if (size <= width)
        return true;
    tiff_writer_set(writer, *place, width, tiff_writer_offset(writer));
    *place = writer->out->size;
    return append_zeros(writer->out, size, error);
}

// Uncompressed and in one strip, which every reader takes and which needs no libtiff.
bool tiff_encode(const Image *image, Buffer *out, Error *error) {
    enum { GREY = 1, RGB = 2, INTERLEAVED = 1, UNSIGNED = 1, FLOAT = 3 };
    enum { UNSPECIFIED = 0, MOST_HEAD_BYTES = 1024 };
    const size_t size = image_byte_count(image), channels = image->channels;
    TiffWriter writer = {.out = out, .big = size > UINT32_MAX - MOST_HEAD_BYTES};
    const unsigned offset_type = writer.big ? TYPE_LONG8 : TYPE_LONG;
    const struct {
        TiffTag tag;
        unsigned type;
        size_t count;
        uint64_t value;
    } fields[] = {
        {TAG_WIDTH, TYPE_LONG, 1, image->width},
        {TAG_HEIGHT, TYPE_LONG, 1, image->height},
        {TAG_BITS_PER_SAMPLE, TYPE_SHORT, channels, 8 * sample_size(image->type)},
        {TAG_COMPRESSION, TYPE_SHORT, 1, TIFF_UNCOMPRESSED},
        {TAG_PHOTOMETRIC, TYPE_SHORT, 1, channels == 3 ? RGB : GREY},
        {TAG_STRIP_OFFSETS, offset_type, 1, 0},
        {TAG_SAMPLES_PER_PIXEL, TYPE_SHORT, 1, channels},
        {TAG_ROWS_PER_STRIP, TYPE_LONG, 1, image->height},
        {TAG_STRIP_SIZES, offset_type, 1, size},
        {TAG_PLANAR, TYPE_SHORT, 1, INTERLEAVED},
        {TAG_EXTRA_SAMPLES, TYPE_SHORT, channels == 2, UNSPECIFIED},
        {TAG_SAMPLE_FORMAT, TYPE_SHORT, channels, image->type == SAMPLE_F32 ? FLOAT : UNSIGNED},
    };
    if (!tiff_writer_start(&writer, COUNT_OF(fields) - (channels != 2), error))
        return false;
    size_t place = 0, offset_place = 0;
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        const size_t count = fields[i].count, step = tiff_type_size(fields[i].type);
        if (count > 0 &&
            !tiff_writer_add(&writer, fields[i].tag, fields[i].type, count, &place, error))
            return false;
        for (size_t k = 0; k < count; k++)
            tiff_writer_set(&writer, place + k * step, step, fields[i].value);
        offset_place = fields[i].tag == TAG_STRIP_OFFSETS ? place : offset_place;
    }
    tiff_writer_set(&writer, offset_place, tiff_type_size(offset_type),
                    tiff_writer_offset(&writer));
    return buffer_append(out, image->data, size, error);
}
