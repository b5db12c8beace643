#include "common/io/decode.h"

#include "common/io/codecs.h"
#include "common/io/text/points.h"

#include <math.h>

static const float LARGEST_KNOWN = 1e9F; // Middlebury's rule for flow

static bool decode_picture(const Packet *packet, bool grey, Image *image, Error *error) {
    if (packet->format == FORMAT_PNG)
        return png_decode(&packet->bytes, grey, image, error);
    if (packet->format == FORMAT_JPEG)
        return jpeg_decode(&packet->bytes, grey, image, error);
    if (packet->format == FORMAT_BMP)
        return bmp_decode(&packet->bytes, grey, image, error);
    if (packet->format == FORMAT_TIFF)
        return tiff_decode(packet, grey ? CONTENT_GREY : CONTENT_COLOUR, image, error);
    if (packet->chroma.planes > 0 && !grey)
        return y4m_decode_colour(packet, image, error);
    if (packet->raster.channels == 2)
        return error_set(error, "a flow field, not a picture");
    return raster_decode(&packet->raster, packet->bytes.data, grey, image, error);
}

const char *content_field_name(Content content) {
    return content == CONTENT_FLOW        ? "flow"
           : content == CONTENT_DISPARITY ? "disparity"
                                          : "flow or disparity";
}

static bool decode_kitti(const Packet *packet, Content content, Image *field, Error *error) {
    Image picture = {0};
    bool done = png_decode(&packet->bytes, false, &picture, error);
    if (done && picture.type != SAMPLE_U16)
        done = error_set(error, "an 8-bit picture, not %s, which takes a 16-bit PNG",
                         content_field_name(content));
    done = done && kitti_decode(&picture, field, error);
    image_free(&picture);
    return done;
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
static bool is_padded_flow(const Packet *packet) {
    const Raster *raster = &packet->raster;
    if (packet->format != FORMAT_PFM || raster->channels != 3)
        return false;
    const uint8_t *third = packet->bytes.data + 2 * raster->channel_step;
    for (size_t i = 0; i < raster->width * raster->height; i++)
        if (number_value(third + i * raster->pixel_step, raster->number) != 0)
            return false;
    return true;
}

static bool decode_floats(const Packet *packet, Content content, Image *field, Error *error) {
    Raster raster = packet->raster;
    if (is_padded_flow(packet))
        raster.channels = 2;
    if (raster.channels > 2)
        return error_set(error, "a colour picture, not %s", content_field_name(content));
    // Integer fields come scaled by factors that the file does not record.
    if (raster.number.kind != NUMBER_FLOAT)
        return error_set(error, "an array of integers, not %s; save it as floats, in pixels",
                         content_field_name(content));
    return raster_decode(&raster, packet->bytes.data, false, field, error);
}

static bool decode_field(const Packet *packet, Content content, Image *field, Error *error) {
    const Format format = packet->format;
    if (format == FORMAT_JPEG || format == FORMAT_BMP || format == FORMAT_PNM ||
        format == FORMAT_Y4M)
        return error_set(error, "a %s picture, not %s", format_title(format),
                         content_field_name(content));
    if (!(format == FORMAT_PNG    ? decode_kitti
          : format == FORMAT_TIFF ? tiff_decode
                                  : decode_floats)(packet, content, field, error))
        return false;
    if (format != FORMAT_PNG)
        mark_unknown(field);
    const Content found = field->channels == 2 ? CONTENT_FLOW : CONTENT_DISPARITY;
    return content == CONTENT_FIELD || content == found ||
           error_set(error, "holds %s, not %s", content_field_name(found),
                     content_field_name(content));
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
    if (content_is_picture(content))
        return decode_picture(packet, content == CONTENT_GREY, image, error);
    return decode_field(packet, content, image, error);
}

bool decode_file(const char *path, Content content, Image *image, Error *error) {
    Packet packet = {0};
    const bool done =
        reader_read_single(path, &packet, error) && decode_packet(&packet, content, image, error);
    buffer_free(&packet.bytes);
    return done || source_blame(path, error);
}
