// Middlebury's .flo.
#include "common/io/codecs.h"

#include <math.h>
#include <string.h>

static const float FLO_UNKNOWN = 1e10F;

typedef struct {
    char magic[4];
    int32_t width, height;
} FloHeader;

bool flo_demux(Demuxer *demuxer, Packet *packet, Error *error) {
    Source *source = &demuxer->source;
    FloHeader header;
    if (source_fill(source, sizeof header) < sizeof header)
        return source_ran_out(source, ".flo", error);
    memcpy(&header, source_bytes(source), sizeof header);
    source_advance(source, sizeof header);
    if (header.width < 0 || header.height < 0)
        return error_set(error, "damaged .flo: its size is %dx%d", header.width, header.height);
    const size_t width = (size_t)header.width, height = (size_t)header.height;
    if (!image_check_size(width, height, error))
        return false;
    packet->raster = raster_packed(width, height, 2, (NumberType){NUMBER_FLOAT, 4, false});
    return source_take_samples(source, raster_byte_count(&packet->raster), ".flo", &packet->bytes,
                               error);
}

bool flo_append_vectors(const Image *flow, float unknown, Buffer *out, Error *error) {
    uint8_t *restrict room = buffer_extend(out, image_byte_count(flow), error);
    if (!room)
        return false;
    const float *restrict vectors = flow->data;
    const size_t count = flow->width * flow->height;
    for (size_t i = 0; i < count; i++) {
        const float u = vectors[2 * i], v = vectors[2 * i + 1];
        const bool known = (fabsf(u) < INFINITY) & (fabsf(v) < INFINITY);
        memcpy(room + 8 * i, &(float){known ? u : unknown}, sizeof(float));
        memcpy(room + 8 * i + 4, &(float){known ? v : unknown}, sizeof(float));
    }
    return true;
}

bool flo_encode(const Image *flow, Buffer *out, Error *error) {
    const FloHeader header = {{'P', 'I', 'E', 'H'}, (int32_t)flow->width, (int32_t)flow->height};
    return buffer_append(out, &header, sizeof header, error) &&
           flo_append_vectors(flow, FLO_UNKNOWN, out, error);
}
