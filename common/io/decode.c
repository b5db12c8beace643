#include "common/io/decode.h"

#include "common/io/codecs.h"
#include "common/io/text/points.h"

#include <math.h>

static const float LARGEST_KNOWN = 1e9F; // Middlebury's rule for flow

// Leaves the samples in `storage`, unless they are the packet's own. Returns where they are.
static const uint8_t *unpack(const Packet *packet, Channels channels, Image *storage,
                             Raster *raster, Error *error) {
    const Codec *codec = format_codec(packet->format);
    *raster = packet->raster;
    if (codec->unpack)
        return codec->unpack(packet, storage, raster, error) ? storage->data : NULL;
    if (!codec->decode)
        return packet->bytes.data;
    if (!codec->decode(packet, channels, storage, error))
        return NULL;
    *raster = raster_of_image(storage);
    raster->alpha = storage->channels % 2 == 0 ? ALPHA_STRAIGHT : ALPHA_NONE;
    raster->is_lossy = packet->format == FORMAT_JPEG;
    raster_turn(raster, packet->orientation);
    return storage->data;
}

bool decode_stored(const Packet *packet, Image *storage, Raster *raster, Error *error) {
    if (packet->format == FORMAT_FLO)
        return error_set(error, "a flow field, not a picture");
    Image unpacked = {0};
    const uint8_t *bytes = unpack(packet, CHANNELS_WITH_ALPHA, &unpacked, raster, error);
    const bool done = bytes && raster_pack(raster, bytes, storage, error);
    image_free(&unpacked);
    return done;
}

static const char *content_field_name(Content content) {
    return content == CONTENT_FLOW        ? "flow"
           : content == CONTENT_DISPARITY ? "disparity"
                                          : "flow or disparity";
}

static void mark_unknown(Image *field) {
    float *restrict values = field->data;
    const size_t count = field->width * field->height;
    if (field->channels == 1) {
        for (size_t i = 0; i < count; i++)
            values[i] = fabsf(values[i]) < INFINITY ? values[i] : INFINITY;
        return;
    }
    for (size_t i = 0; i < count; i++) {
        const float u = values[2 * i], v = values[2 * i + 1];
        const bool known = (fabsf(u) <= LARGEST_KNOWN) & (fabsf(v) <= LARGEST_KNOWN);
        values[2 * i] = known ? u : INFINITY;
        values[2 * i + 1] = known ? v : INFINITY;
    }
}

// The Scene Flow data sets keep flow in a colour PFM whose third channel is zero.
static bool is_padded_flow(const Raster *raster, const uint8_t *bytes) {
    for (size_t i = 0; i < raster->width * raster->height; i++)
        if (number_value(bytes + (3 * i + 2) * sizeof(float), raster->number) != 0)
            return false;
    return true;
}

static bool raster_to_field(Raster raster, const uint8_t *bytes, Format format, Content content,
                            Image *field, Error *error) {
    if (format == FORMAT_PNG && raster.number.size != 2)
        return error_set(error, "an 8-bit picture, not %s, which takes a 16-bit PNG",
                         content_field_name(content));
    if (format == FORMAT_PNG)
        return kitti_decode(&raster, bytes, field, error);
    // Other integer fields come scaled by factors that the file does not record.
    if (raster.number.kind != NUMBER_FLOAT)
        return error_set(error, "holds integers, not %s; save it as floats, in pixels",
                         content_field_name(content));
    raster.colours = raster.channels - (raster.alpha != ALPHA_NONE);
    if (format == FORMAT_PFM && raster.colours == 3 && is_padded_flow(&raster, bytes))
        raster.colours = 2;
    if (raster.colours > 2)
        return error_set(error, "a colour picture, not %s", content_field_name(content));
    if (!raster_decode(&raster, bytes, false, field, error))
        return false;
    mark_unknown(field);
    return true;
}

static bool raster_to_picture(Raster *raster, const uint8_t *bytes, Content content, Image *picture,
                              Error *error) {
    const size_t bands = raster->channels - (raster->alpha != ALPHA_NONE);
    const bool may_be_flow = bands == 2 && raster->number.kind == NUMBER_FLOAT;
    if (bands > raster->colours)
        return error_set(error,
                         "%s%zu bands, not a picture; save the band to use by itself, as "
                         "`gdal_translate -b 1 IN OUT` does for a TIFF",
                         may_be_flow ? "a flow field or " : "", bands);
    if (content == CONTENT_MASK)
        return mask_decode(raster, bytes, picture, error);
    return raster_fit_floats(raster, bytes, error) &&
           raster_decode(raster, bytes, content == CONTENT_GREY, picture, error);
}

// A list may be empty, or longer than a picture is high.
static bool decode_points(const Packet *packet, Image *points, Error *error) {
    Buffer copy = {.data = points->data, .capacity = points->capacity};
    if (!buffer_append(&copy, packet->bytes.data, packet->bytes.size, error))
        return false;
    *points = (Image){.width = 2,
                      .height = copy.size / sizeof(Point),
                      .channels = 1,
                      .type = SAMPLE_F32,
                      .data = copy.data,
                      .capacity = copy.capacity};
    return true;
}

bool decode_packet(const Packet *packet, Content content, Image *image, Error *error) {
    if (content == CONTENT_POINTS)
        return decode_points(packet, image, error);
    const Codec *codec = format_codec(packet->format);
    const bool is_picture = content_is_picture(content), is_mask = content == CONTENT_MASK;
    if (!is_picture && !codec->holds_fields)
        return error_set(error, "a %s picture, not %s", codec->title, content_field_name(content));
    // JPEG's coarse chroma bleeds beyond the edges of a mask.
    const bool grey = content == CONTENT_GREY || (is_mask && packet->format == FORMAT_JPEG);
    const Channels in_colour = is_mask ? CHANNELS_WITH_ALPHA : CHANNELS_COLOUR;
    const Channels channels = grey ? CHANNELS_GREY : in_colour;
    if (codec->decode && is_picture && !is_mask && packet->orientation <= 1) {
        const bool done = codec->decode(packet, channels, image, error);
        if (done && grey && image->channels == 3)
            mix_in_place(image);
        return done;
    }
    Image storage = {0};
    Raster raster;
    const uint8_t *bytes = unpack(packet, channels, &storage, &raster, error);
    const bool done =
        bytes &&
        (is_picture ? raster_to_picture(&raster, bytes, content, image, error)
                    : raster_to_field(raster, bytes, packet->format, content, image, error));
    image_free(&storage);
    if (!done || is_picture)
        return done;
    const Content found = image->channels == 2 ? CONTENT_FLOW : CONTENT_DISPARITY;
    return content == CONTENT_FIELD || content == found ||
           error_set(error, "holds %s, not %s", content_field_name(found),
                     content_field_name(content));
}

bool decode_file(const char *path, Content content, Image *image, Error *error) {
    Packet packet = {0};
    const bool done =
        reader_read_single(path, &packet, error) && decode_packet(&packet, content, image, error);
    buffer_free(&packet.bytes);
    return done || source_blame(path, error);
}
