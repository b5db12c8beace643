// YUV4MPEG2: a header line, then for each frame a FRAME line and the planes Y, Cb, Cr. The format
// names no colour matrix; like ffmpeg, this takes BT.601's.
#include "common/io/codecs.h"
#include "common/io/lines.h"

#include <math.h>
#include <string.h>

enum { LINE_SIZE = 1024 };
enum { LIMITED_BLACK = 16, LIMITED_LUMA_SPAN = 219, LIMITED_CHROMA_SPAN = 224, CHROMA_ZERO = 128 };

#define RED_SHARE 0.299F
#define BLUE_SHARE 0.114F
#define GREEN_SHARE (1 - RED_SHARE - BLUE_SHARE)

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

// Players want 4:2:0, but H.264 encoders refuse it at odd sizes.
static unsigned chroma_shift_for(const Image *picture) {
    return picture->width % 2 == 0 && picture->height % 2 == 0;
}

bool y4m_encode_header(const Image *picture, double rate, Buffer *out, Error *error) {
    if (!(rate >= 0.001 && rate <= 1e6))
        return error_set(error, "Y4M cannot hold a rate of %g frames a second", rate);
    long frames = lround(rate * 1000), seconds = 1000;
    const double nominal = round(rate * 1.001); // 29.97 stands for 30000/1001
    if (frames % 1000 != 0 && nominal >= 24 && fabs(rate - nominal / 1.001) < 0.005) {
        frames = (long)nominal * 1000;
        seconds = 1001;
    }
    for (; frames % 10 == 0 && seconds % 10 == 0; frames /= 10)
        seconds /= 10;
    const char *layout = picture->channels == 1      ? "mono XCOLORRANGE=FULL"
                         : chroma_shift_for(picture) ? "420jpeg XCOLORRANGE=LIMITED"
                                                     : "444 XCOLORRANGE=LIMITED";
    return buffer_printf(out, error, "YUV4MPEG2 W%zu H%zu F%ld:%ld Ip A1:1 C%s\n", picture->width,
                         picture->height, frames, seconds, layout);
}

static inline float luma_of(float red, float green, float blue) {
    return RED_SHARE * red + GREEN_SHARE * green + BLUE_SHARE * blue;
}

static void write_luma(const uint8_t *restrict rgb, uint8_t *restrict lumas, size_t count) {
    for (size_t i = 0; i < count; i++, rgb += 3)
        lumas[i] = (uint8_t)(luma_of(rgb[0], rgb[1], rgb[2]) * (LIMITED_LUMA_SPAN / 255.0F) +
                             (LIMITED_BLACK + 0.5F));
}

// Each sample is the mean of a 2x2 block, whose corners coincide when nothing is subsampled.
static void write_chroma_row(const Image *picture, size_t y, unsigned shift,
                             uint8_t *restrict blues, uint8_t *restrict reds) {
    const float gain = LIMITED_CHROMA_SPAN / 255.0F / 4 / 2;
    const uint8_t *upper = image_row(picture, y << shift);
    const uint8_t *lower = image_row(picture, (y << shift) + shift);
    const size_t count = picture->width >> shift;
    for (size_t x = 0; x < count; x++) {
        const size_t left = 3 * (x << shift), right = left + 3 * shift;
        float sums[3];
        for (size_t channel = 0; channel < 3; channel++)
            sums[channel] = (float)(upper[left + channel] + upper[right + channel] +
                                    lower[left + channel] + lower[right + channel]);
        const float luma = luma_of(sums[0], sums[1], sums[2]);
        blues[x] = (uint8_t)((sums[2] - luma) * (gain / (1 - BLUE_SHARE)) + (CHROMA_ZERO + 0.5F));
        reds[x] = (uint8_t)((sums[0] - luma) * (gain / (1 - RED_SHARE)) + (CHROMA_ZERO + 0.5F));
    }
}

bool y4m_encode(const Image *picture, Buffer *out, Error *error) {
    const size_t count = picture->width * picture->height;
    if (!buffer_printf(out, error, "FRAME\n"))
        return false;
    if (picture->channels == 1)
        return buffer_append(out, picture->data, count, error);
    const unsigned shift = chroma_shift_for(picture);
    const size_t width = picture->width >> shift, height = picture->height >> shift;
    uint8_t *planes = buffer_extend(out, count + 2 * width * height, error);
    if (!planes)
        return false;
    write_luma(picture->data, planes, count);
    for (size_t y = 0; y < height; y++)
        write_chroma_row(picture, y, shift, planes + count + y * width,
                         planes + count + (height + y) * width);
    return true;
}
