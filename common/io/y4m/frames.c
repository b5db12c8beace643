// Y4M frames to and from pictures. Grey is written as full-range mono, and colour in limited range.
#include "common/io/codecs.h"
#include "common/io/encode.h"

#include <math.h>
#include <string.h>

enum { LIMITED_BLACK = 16, LIMITED_LUMA_SPAN = 219, LIMITED_CHROMA_SPAN = 224, CHROMA_ZERO = 128 };

// Y4M names no colour matrix; like ffmpeg, the tools take BT.601's.
#define RED_SHARE 0.299F
#define BLUE_SHARE 0.114F
#define GREEN_SHARE (1 - RED_SHARE - BLUE_SHARE)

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
    const SampleType type = deep ? SAMPLE_U16 : SAMPLE_U8;
    const float white = image->white, unit = (white + 1) / 256;
    const float black = chroma.full_range ? 0 : LIMITED_BLACK * unit;
    const float luma_gain = chroma.full_range ? 1 : white / (LIMITED_LUMA_SPAN * unit);
    const float chroma_gain = chroma.full_range ? 1 : white / (LIMITED_CHROMA_SPAN * unit);
    const uint8_t *lumas = packet->bytes.data + y * (size_t)luma->row_step;
    const uint8_t *blues =
        packet->bytes.data + raster_byte_count(luma) + (y >> chroma.shift_y) * chroma.row_step;
    const uint8_t *reds = blues + chroma_side(luma->height, chroma.shift_y) * chroma.row_step;
    const size_t width = luma->width, last = chroma.row_step / luma->number.size - 1;
    const size_t channels = image->channels;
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
        for (size_t channel = 0; channel < 3; channel++)
            set_sample(row, type, channels * x + channel,
                       clamped(grey + offsets[channel] + 0.5F, white));
    }
    for (size_t x = 0; channels == 4 && x < width; x++) // alpha comes with 8-bit 4:4:4 alone
        ((uint8_t *)row)[4 * x + 3] = lumas[3 * raster_byte_count(luma) + x];
}

bool y4m_decode(const Packet *packet, Channels wanted, Image *image, Error *error) {
    const Raster *luma = &packet->raster;
    if (wanted == CHANNELS_GREY || packet->chroma.planes == 0)
        return raster_decode(luma, packet->bytes.data, true, image, error);
    const bool alpha = wanted == CHANNELS_WITH_ALPHA && packet->chroma.planes == 3;
    if (!image_reshape(image, luma->width, luma->height, 3 + alpha,
                       number_sample_type(luma->number), error))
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

static bool append_rate(double rate, Buffer *out, Error *error) {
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
    return buffer_printf(out, error, " F%ld:%ld", frames, seconds);
}

bool encode_y4m_copy(const Packet *packet, double rate, Buffer *header, Buffer *out, Error *error) {
    const char *line = packet->y4m_header, *tag = isnan(rate) ? NULL : strstr(line, " F");
    const char *rest = tag ? strchrnul(tag + 1, ' ') : "";
    return buffer_append(header, line, tag ? (size_t)(tag - line) : strlen(line), error) &&
           (isnan(rate) || append_rate(rate, header, error)) &&
           buffer_printf(header, error, "%s\n", rest) &&
           buffer_printf(out, error, "%s\n", packet->y4m_frame) &&
           buffer_append(out, packet->bytes.data, packet->bytes.size, error);
}

bool encode_y4m_header(const Image *picture, double rate, Buffer *out, Error *error) {
    const char *layout = picture->channels == 1      ? "mono XCOLORRANGE=FULL"
                         : chroma_shift_for(picture) ? "420jpeg XCOLORRANGE=LIMITED"
                                                     : "444 XCOLORRANGE=LIMITED";
    return buffer_printf(out, error, "YUV4MPEG2 W%zu H%zu", picture->width, picture->height) &&
           append_rate(rate, out, error) && buffer_printf(out, error, " Ip A1:1 C%s\n", layout);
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
