// What each writer writes, its reader gives back: at random sizes and values, extremes among them.
#include "common/io/decode.h"
#include "common/io/encode.h"
#include "tests/support/check.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { TRIALS = 24, LONGEST_SIDE = 40, MOST_FRAMES = 3 };
#define LARGEST_FLOW 1e9F // anything beyond is unknown

typedef struct {
    Format format;
    Content content;
    size_t channels;
    SampleType type;
    float least, most;
    float tolerance;
} Trip;

static const Trip TRIPS[] = {
    {FORMAT_PNG, CONTENT_COLOUR, 1, SAMPLE_U8, 0, UINT8_MAX, 0},
    {FORMAT_PNG, CONTENT_COLOUR, 3, SAMPLE_U8, 0, UINT8_MAX, 0},
    {FORMAT_PNG, CONTENT_COLOUR, 1, SAMPLE_U16, 0, UINT16_MAX, 0},
    {FORMAT_PNG, CONTENT_COLOUR, 3, SAMPLE_U16, 0, UINT16_MAX, 0},
    {FORMAT_PNM, CONTENT_COLOUR, 1, SAMPLE_U8, 0, UINT8_MAX, 0},
    {FORMAT_PNM, CONTENT_COLOUR, 3, SAMPLE_U8, 0, 15, 0},
    {FORMAT_PNM, CONTENT_COLOUR, 1, SAMPLE_U16, 0, 256, 0},
    {FORMAT_PNM, CONTENT_COLOUR, 3, SAMPLE_U16, 0, UINT16_MAX, 0},
    {FORMAT_BMP, CONTENT_COLOUR, 1, SAMPLE_U8, 0, UINT8_MAX, 0},
    {FORMAT_BMP, CONTENT_COLOUR, 3, SAMPLE_U8, 0, UINT8_MAX, 0},
    {FORMAT_NPY, CONTENT_COLOUR, 1, SAMPLE_U8, 0, UINT8_MAX, 0},
    {FORMAT_NPY, CONTENT_COLOUR, 3, SAMPLE_U16, 0, UINT16_MAX, 0},
    {FORMAT_PFM, CONTENT_COLOUR, 3, SAMPLE_F32, -FLT_MAX, FLT_MAX, 0},
    {FORMAT_JPEG, CONTENT_COLOUR, 1, SAMPLE_U8, 0, UINT8_MAX, 20},
    {FORMAT_JPEG, CONTENT_COLOUR, 3, SAMPLE_U8, 0, UINT8_MAX, 50},
    {FORMAT_Y4M, CONTENT_COLOUR, 1, SAMPLE_U8, 0, UINT8_MAX, 0},
    {FORMAT_Y4M, CONTENT_COLOUR, 3, SAMPLE_U8, 0, UINT8_MAX, 2},
    {FORMAT_FLO, CONTENT_FLOW, 2, SAMPLE_F32, -LARGEST_FLOW, LARGEST_FLOW, 0},
    {FORMAT_NPY, CONTENT_FLOW, 2, SAMPLE_F32, -LARGEST_FLOW, LARGEST_FLOW, 0},
    {FORMAT_PFM, CONTENT_FLOW, 2, SAMPLE_F32, -LARGEST_FLOW, LARGEST_FLOW, 0},
    {FORMAT_PNG, CONTENT_FLOW, 2, SAMPLE_F32, -512, 511.99F, 1.0F / 128},
    {FORMAT_PFM, CONTENT_DISPARITY, 1, SAMPLE_F32, -FLT_MAX, FLT_MAX, 0},
    {FORMAT_NPY, CONTENT_DISPARITY, 1, SAMPLE_F32, -FLT_MAX, FLT_MAX, 0},
    {FORMAT_PNG, CONTENT_DISPARITY, 1, SAMPLE_F32, 0, 255.998F, 1.0F / 256}, // 0 is stored as 1
#if HAVE_TIFF
    {FORMAT_TIFF, CONTENT_COLOUR, 1, SAMPLE_U16, 0, UINT16_MAX, 0},
    {FORMAT_TIFF, CONTENT_COLOUR, 3, SAMPLE_U8, 0, UINT8_MAX, 0},
    {FORMAT_TIFF, CONTENT_COLOUR, 3, SAMPLE_F32, -FLT_MAX, FLT_MAX, 0},
    {FORMAT_TIFF, CONTENT_FLOW, 2, SAMPLE_F32, -LARGEST_FLOW, LARGEST_FLOW, 0},
    {FORMAT_TIFF, CONTENT_DISPARITY, 1, SAMPLE_F32, -FLT_MAX, FLT_MAX, 0},
#endif
};

static Error error;

static float random_value(const Trip *trip) {
    const float extremes[] = {trip->least, trip->most, 0, -0.0F, FLT_TRUE_MIN};
    if (random_int(0, 3) == 0)
        return extremes[random_int(0, COUNT_OF(extremes) - 1)];
    const float value = 2 * random_float(trip->least / 2, trip->most / 2);
    return trip->type == SAMPLE_F32 ? ldexpf(value, -random_int(0, 1) * random_int(0, 140)) : value;
}

// The first two trials have a longest side. Half of all have runs of equal pixels, for the
// compressors. Y4M gives 2x2 blocks one colour, so they get one here.
static void make_image(const Trip *trip, int trial, Image *image) {
    const size_t longest = trip->format == FORMAT_JPEG ? 65500 : IMAGE_MAX_SIDE;
    const size_t width = trial > 1 ? (size_t)random_int(1, LONGEST_SIDE) : trial ? 1 : longest;
    const size_t height = trial > 1 ? (size_t)random_int(1, LONGEST_SIDE) : trial ? longest : 1;
    CHECK(image_reshape(image, width, height, trip->channels, trip->type, &error), "%s",
          error.text);
    if (trip->type != SAMPLE_F32)
        image->white = trip->most;
    const bool blocky = trip->format == FORMAT_Y4M && trip->channels == 3;
    const int mean_run = 1 << random_int(0, 1) * random_int(0, 9);
    for (size_t pixel = 0; pixel < width * height; pixel++) {
        const size_t corner = pixel - pixel % width % 2 - pixel / width % 2 * width;
        const size_t model = blocky ? corner : pixel - (pixel > 0 && random_int(1, mean_run) > 1);
        const bool unknown = trip->content != CONTENT_COLOUR && random_int(0, 7) == 0;
        for (size_t channel = 0; channel < trip->channels; channel++)
            set_sample(image->data, image->type, pixel * trip->channels + channel,
                       model != pixel ? image_sample(image, model * trip->channels + channel)
                       : unknown      ? INFINITY
                                      : random_value(trip));
    }
}

static bool encode(const Trip *trip, const Image *image, Buffer *out) {
    if (trip->content == CONTENT_FLOW)
        return encode_flow(image, trip->format, out, &error);
    if (trip->content == CONTENT_DISPARITY)
        return encode_disparity(image, trip->format, out, &error);
    return (trip->format != FORMAT_Y4M || encode_y4m_header(image, 25, out, &error)) &&
           encode_picture(image, trip->format, out, &error);
}

static void compare(const Trip *trip, const Image *written, const Image *read) {
    CHECK(read->width == written->width && read->height == written->height &&
              read->channels == written->channels && read->type == written->type &&
              read->white == written->white,
          "%zux%zu comes back in another shape", written->width, written->height);
    if (trip->tolerance == 0) {
        CHECK(memcmp(read->data, written->data, image_byte_count(read)) == 0, "the bits changed");
        return;
    }
    for (size_t i = 0; i < image_sample_count(read); i++) {
        const float before = image_sample(written, i), after = image_sample(read, i);
        CHECK(before == after || fabsf(before - after) <= trip->tolerance,
              "sample %zu of %zux%zu changed from %g to %g", i, read->width, read->height, before,
              after);
    }
}

static Reader *open_bytes(const Buffer *bytes) {
    const int file = memfd_create("stream", 0);
    CHECK(write(file, bytes->data, bytes->size) == (ssize_t)bytes->size, "cannot write a file");
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    Reader *reader = reader_open(path, &error);
    CHECK(reader && close(file) == 0, "%s", error.text);
    return reader;
}

static void test_stream(const Trip *trip, int trial) {
    static Image written[MOST_FRAMES], read;
    static Buffer stream;
    static Packet packet;
    const int frames = trial > 1 ? random_int(1, MOST_FRAMES) : 1;
    stream.size = 0;
    for (int frame = 0; frame < frames; frame++) {
        make_image(trip, trial, &written[frame]);
        CHECK(encode(trip, &written[frame], &stream), "%s", error.text);
    }
    Reader *reader = open_bytes(&stream);
    for (int frame = 0; frame < frames; frame++) {
        CHECK(reader_next(reader, &packet, &error) &&
                  decode_packet(&packet, trip->content, &read, &error),
              "frame %d: %s", frame, error.text);
        compare(trip, &written[frame], &read);
    }
    CHECK(reader_at_end(reader), "a frame too many");
    reader_close(reader);
}

int main(void) {
    for (const Trip *trip = TRIPS; trip < TRIPS + COUNT_OF(TRIPS); trip++) {
        for (int trial = 0; trial < TRIALS; trial++) {
            check_context("trip %td, %s, trial %d", trip - TRIPS, format_name(trip->format), trial);
            test_stream(trip, trial);
        }
    }
    return 0;
}
