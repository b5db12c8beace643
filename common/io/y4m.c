// YUV4MPEG2: a header line, then for each frame a FRAME line and the planes Y, Cb, Cr.
#include "common/base/text.h"
#include "common/io/codecs.h"
#include "common/io/y4m_colour.h"

#include <string.h>

enum { LINE_SIZE = 1024 };

static const struct {
    const char *name;
    const char *depth_prefix; // what stands between the name and a bit depth, if one may follow
    Chroma chroma;
} LAYOUTS[] = {
    {"420", "p", {.planes = 2, .shift_x = 1, .shift_y = 1}},
    {"420jpeg", NULL, {.planes = 2, .shift_x = 1, .shift_y = 1}},
    {"420mpeg2", NULL, {.planes = 2, .shift_x = 1, .shift_y = 1}},
    {"420paldv", NULL, {.planes = 2, .shift_x = 1, .shift_y = 1}},
    {"411", NULL, {.planes = 2, .shift_x = 2}},
    {"422", "p", {.planes = 2, .shift_x = 1}},
    {"444", "p", {.planes = 2}},
    {"444alpha", NULL, {.planes = 3}},
    {"mono", "", {.planes = 0}},
};

static size_t shrunk(size_t side, unsigned shift) {
    return (side + ((size_t)1 << shift) - 1) >> shift;
}

static bool read_line(Source *source, char line[LINE_SIZE], Error *error) {
    for (size_t length = 0; length < LINE_SIZE; length++) {
        const int byte = source_get(source);
        if (byte == SOURCE_END)
            return source_ran_out(source, "Y4M", error);
        if (byte == '\0') // it would hide the tags after it
            return error_set(error, "damaged Y4M: a header line is not text");
        line[length] = (char)(byte == '\n' ? '\0' : byte);
        if (byte == '\n')
            return true;
    }
    return error_set(error, "damaged Y4M: a header line has no end");
}

static bool parse_layout(const char *tag, Chroma *chroma, size_t *depth) {
    for (size_t i = 0; i < COUNT_OF(LAYOUTS); i++) {
        const char *prefix = LAYOUTS[i].depth_prefix;
        if (strncmp(tag, LAYOUTS[i].name, strlen(LAYOUTS[i].name)) != 0)
            continue;
        const char *rest = tag + strlen(LAYOUTS[i].name);
        *chroma = LAYOUTS[i].chroma;
        *depth = 8;
        if (*rest == '\0' || (prefix && strncmp(rest, prefix, strlen(prefix)) == 0 &&
                              text_parse_count(rest + strlen(prefix), depth)))
            return *depth >= 8 && *depth <= 16;
    }
    return false;
}

bool y4m_read_header(Source *source, Y4mStream *stream, Error *error) {
    char line[LINE_SIZE], *rest = NULL;
    if (!read_line(source, line, error))
        return false;
    const char *width_text = "", *height_text = "", *layout = "420";
    bool full_range = false;
    for (char *tag = strtok_r(line, " \r", &rest); tag; tag = strtok_r(NULL, " \r", &rest)) {
        width_text = *tag == 'W' ? tag + 1 : width_text;
        height_text = *tag == 'H' ? tag + 1 : height_text;
        layout = *tag == 'C' ? tag + 1 : layout;
        full_range |= strcmp(tag, "XCOLORRANGE=FULL") == 0;
    }
    size_t width = 0, height = 0, depth = 0;
    if (!text_parse_count(width_text, &width) || !text_parse_count(height_text, &height))
        return error_set(error, "damaged Y4M: its header gives no width or height");
    if (!image_check_size(width, height, error))
        return false;
    Chroma *chroma = &stream->chroma;
    if (!parse_layout(layout, chroma, &depth))
        return error_set(error, "the Y4M layout C%s is not read; give ffmpeg -pix_fmt gray",
                         layout);
    const NumberType number = {NUMBER_UNSIGNED, depth > 8 ? 2 : 1, false};
    stream->luma = raster_packed(width, height, 1, number);
    stream->luma.white = (1U << depth) - 1;
    chroma->row_step = shrunk(width, chroma->shift_x) * number.size;
    chroma->full_range = full_range;
    stream->rows_may_be_short = depth > 8 && chroma->shift_x == 1 && width % 2 == 1 && width > 1;
    if (source_peek(source) == SOURCE_END)
        return source_check(source, error) && error_set(error, "the Y4M is empty: it has no frame");
    return true;
}

bool y4m_cut(Source *source, Y4mStream *stream, Packet *packet, Error *error) {
    static const char mark[] = "FRAME";
    char line[LINE_SIZE];
    if (!source_starts_with(source, mark) && source_fill(source, sizeof mark) >= sizeof mark)
        return error_set(error, "damaged Y4M: a frame does not start with FRAME");
    if (!read_line(source, line, error))
        return false;
    Chroma *chroma = &stream->chroma;
    const size_t rows = chroma->planes * shrunk(stream->luma.height, chroma->shift_y);
    const size_t size = raster_byte_count(&stream->luma) + rows * chroma->row_step;
    // At odd widths ffmpeg 5 leaves the last byte off each row of two-byte chroma.
    const size_t doubtful = stream->rows_may_be_short ? rows : 0;
    stream->rows_may_be_short = false;
    if (!source_take_samples(source, size - doubtful, "Y4M", &packet->bytes, error))
        return false;
    if (doubtful > 0 && (source_peek(source) == SOURCE_END || source_starts_with(source, mark)))
        chroma->row_step--;
    else if (!source_take_samples(source, doubtful, "Y4M", &packet->bytes, error))
        return false;
    packet->raster = stream->luma;
    packet->chroma = *chroma;
    return true;
}

static inline float plane_sample(const uint8_t *row, size_t x, bool deep) {
    return (float)(deep ? row[2 * x] | row[2 * x + 1] << 8 : row[x]);
}

static inline float clamped(float value, float most) {
    return value < 0 ? 0 : value > most ? most : value;
}

static void convert_row(const Packet *packet, size_t y, Image *image) {
    const Raster *luma = &packet->raster;
    const Chroma chroma = packet->chroma;
    const bool deep = image->type == SAMPLE_U16;
    const float white = image->white, unit = (white + 1) / 256;
    const float black = chroma.full_range ? 0 : LIMITED_BLACK * unit;
    const float luma_gain = chroma.full_range ? 1 : white / (LIMITED_LUMA_SPAN * unit);
    const float chroma_gain = chroma.full_range ? 1 : white / (LIMITED_CHROMA_SPAN * unit);
    const uint8_t *lumas = packet->bytes.data + y * luma->row_step;
    const uint8_t *blues =
        packet->bytes.data + raster_byte_count(luma) + (y >> chroma.shift_y) * chroma.row_step;
    const uint8_t *reds = blues + shrunk(luma->height, chroma.shift_y) * chroma.row_step;
    const size_t width = luma->width, last = chroma.row_step / luma->number.size - 1;
    void *row = image_row(image, y);
    for (size_t x = 0; x < width; x++) {
        const size_t at = x >> chroma.shift_x < last ? x >> chroma.shift_x : last;
        const float grey = (plane_sample(lumas, x, deep) - black) * luma_gain;
        const float red = (plane_sample(reds, at, deep) - CHROMA_ZERO * unit) *
                          (chroma_gain * 2 * (1 - RED_SHARE));
        const float blue = (plane_sample(blues, at, deep) - CHROMA_ZERO * unit) *
                           (chroma_gain * 2 * (1 - BLUE_SHARE));
        const float green = red * (-RED_SHARE / GREEN_SHARE) - blue * (BLUE_SHARE / GREEN_SHARE);
        const float offsets[3] = {red, green, blue};
        for (size_t channel = 0; channel < 3; channel++) {
            const float value = clamped(grey + offsets[channel] + 0.5F, white);
            if (deep)
                ((uint16_t *)row)[3 * x + channel] = (uint16_t)value;
            else
                ((uint8_t *)row)[3 * x + channel] = (uint8_t)value;
        }
    }
}

bool y4m_decode_colour(const Packet *packet, Image *image, Error *error) {
    const Raster *luma = &packet->raster;
    if (!image_reshape(image, luma->width, luma->height, 3,
                       luma->number.size == 2 ? SAMPLE_U16 : SAMPLE_U8, error))
        return false;
    image->white = (float)luma->white;
    for (size_t y = 0; y < luma->height; y++)
        convert_row(packet, y, image);
    return true;
}
