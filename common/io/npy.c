// NumPy's .npy: a Python dict that describes one array, then its numbers.
#include "common/io/codecs.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAGIC_BYTES = 6, DATA_ALIGNMENT = 64, MOST_HEADER_BYTES = 1 << 20, MOST_CHANNELS = 4 };

// The text after `'key':`, or "" where the key is missing.
static const char *find_value(const char *dict, const char *key) {
    const char *found = strstr(dict, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), "'\": ") : "";
}

static bool parse_type(const char *text, NumberType *number, Error *error) {
    const size_t length = strcspn(text, "'\"");
    if (length == 3 && strchr("<>|=", text[0]) && strchr("buif", text[1]) &&
        strchr(text[1] == 'f' ? "248" : "1248", text[2])) {
        number->big_endian = text[0] == '>';
        number->kind = text[1] == 'f'   ? NUMBER_FLOAT
                       : text[1] == 'i' ? NUMBER_SIGNED
                                        : NUMBER_UNSIGNED;
        number->size = (size_t)(text[2] - '0');
        return true;
    }
    if (length == 0)
        return error_set(error, "damaged .npy: its header gives no type");
    return error_set(error, "the .npy holds objects, records, text or complex numbers; save an "
                            "array of integers or floats");
}

static bool parse_shape(const char *text, NpyHeader *header) {
    if (*text++ != '(')
        return false;
    while (isdigit((unsigned char)*text) && header->axes < NPY_MAX_AXES) {
        char *end = NULL;
        header->shape[header->axes++] = (size_t)strtoull(text, &end, 10);
        text = end + strspn(end, "L, "); // Python 2 wrote 480L
    }
    return *text == ')';
}

static bool parse_dict(const char *dict, NpyHeader *header, Error *error) {
    if (!parse_type(find_value(dict, "descr"), &header->number, error))
        return false;
    const char order = *find_value(dict, "fortran_order");
    if (!parse_shape(find_value(dict, "shape"), header) || (order != 'T' && order != 'F'))
        return error_set(error, "damaged .npy: its header gives no shape or order");
    header->byte_count = header->number.size;
    for (size_t i = 0; i < header->axes; i++) {
        const size_t axis = order == 'T' ? i : header->axes - 1 - i;
        header->steps[axis] = header->byte_count;
        if (__builtin_mul_overflow(header->byte_count, header->shape[axis], &header->byte_count))
            return error_set(error, "damaged .npy: its shape is too large for any file");
    }
    return true;
}

bool npy_read_header(Source *source, NpyHeader *header, Error *error) {
    *header = (NpyHeader){0};
    const size_t longest_preamble = MAGIC_BYTES + 2 + 4;
    if (source_fill(source, longest_preamble) < longest_preamble)
        return source_ran_out(source, ".npy", error);
    const int version = source_bytes(source)[MAGIC_BYTES];
    const size_t length_bytes = version == 1 ? 2 : 4;
    const size_t length =
        (size_t)unsigned_value(source_bytes(source) + MAGIC_BYTES + 2, length_bytes, false);
    if (version < 1 || version > 3 || length > MOST_HEADER_BYTES)
        return error_set(error, "damaged .npy: version %d, header of %zu bytes", version, length);
    source_advance(source, MAGIC_BYTES + 2 + length_bytes);
    Buffer dict = {0};
    const bool done = source_take(source, length, ".npy", &dict, error) &&
                      buffer_append(&dict, "", 1, error) &&
                      parse_dict((const char *)dict.data, header, error);
    buffer_free(&dict);
    return done;
}

bool npy_refuse_shape(const NpyHeader *header, const char *wanted, Error *error) {
    char shape[NPY_MAX_AXES * 24] = "";
    for (size_t axis = 0, used = 0; axis < header->axes; axis++)
        used += (size_t)snprintf(shape + used, sizeof shape - used, "%s%zu", axis ? ", " : "",
                                 header->shape[axis]);
    return error_set(error, "the array's shape is (%s), not %s", shape, wanted);
}

bool npy_demux(Demuxer *demuxer, Packet *packet, Error *error) {
    Source *source = &demuxer->source;
    NpyHeader header;
    if (!npy_read_header(source, &header, error))
        return false;
    size_t first = 0;
    while (header.axes - first > 3 && header.shape[first] == 1) // a batch of one
        first++;
    const size_t axes = header.axes - first;
    const size_t *shape = header.shape + first, *steps = header.steps + first;

    const bool planar = axes == 3 && shape[2] > MOST_CHANNELS;
    const size_t row_axis = planar ? 1 : 0, channel_axis = planar ? 0 : 2;
    const size_t channels = axes == 3 ? shape[channel_axis] : 1;
    if (axes < 2 || axes > 3 || channels < 1 || channels > MOST_CHANNELS)
        return npy_refuse_shape(
            &header,
            "(H, W), (H, W, C) or (C, H, W) with C up to 4; write frames or bands one after "
            "another, with numpy.save(file, each) on one open file",
            error);
    Raster *raster = &packet->raster;
    *raster = raster_packed(shape[row_axis + 1], shape[row_axis], channels, header.number);
    raster->row_step = (ptrdiff_t)steps[row_axis];
    raster->pixel_step = (ptrdiff_t)steps[row_axis + 1];
    raster->channel_step = axes == 3 ? steps[channel_axis] : header.number.size;
    // Four planes are frames or bands more often than a picture with alpha.
    raster->alpha = channels == 4 && !planar ? ALPHA_STRAIGHT : ALPHA_NONE;
    raster->colours = channels == 3 || raster->alpha ? 3 : 1;
    if (planar && channels == 3)
        packet->notice = "the array's three planes are taken for red, green and blue; if they are "
                         "frames, write each with numpy.save(file, each) on one open file";
    if (raster->alpha && header.number.size > 1)
        packet->notice = "the array's four channels are taken for red, green, blue and alpha; if "
                         "they are bands, save the one to use";
    return image_check_size(raster->width, raster->height, error) &&
           source_take_samples(source, header.byte_count, ".npy", &packet->bytes, error);
}

bool npy_encode_header(const Raster *raster, Buffer *out, Error *error) {
    enum { PREAMBLE_BYTES = MAGIC_BYTES + 4, DICT_BYTES = 2 * DATA_ALIGNMENT - PREAMBLE_BYTES };
    const uint8_t preamble[PREAMBLE_BYTES] = {0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, DICT_BYTES, 0};
    static const char kinds[] = {
        [NUMBER_UNSIGNED] = 'u', [NUMBER_SIGNED] = 'i', [NUMBER_FLOAT] = 'f'};
    char dict[DICT_BYTES], last_axis[24] = "";
    if (raster->channels > 1)
        (void)snprintf(last_axis, sizeof last_axis, ", %zu", raster->channels);
    (void)snprintf(dict, sizeof dict,
                   "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (%zu, %zu%s), }",
                   raster->number.size == 1 ? '|' : '<', kinds[raster->number.kind],
                   raster->number.size, raster->height, raster->width, last_axis);
    return buffer_append(out, preamble, sizeof preamble, error) &&
           buffer_printf(out, error, "%-*s\n", DICT_BYTES - 1, dict);
}

bool npy_encode(const Raster *raster, const void *samples, Buffer *out, Error *error) {
    return npy_encode_header(raster, out, error) &&
           buffer_append(out, samples, raster_byte_count(raster), error);
}
