// Pictures and fields: a stream is demuxed into frames, and each is decoded as every content.
#include "common/io/decode.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/ration.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

// The most bytes of decoded samples that a byte of each compressed format can stand for.
enum {
    DEFLATE_RATIO = 1032,
    PNG_RATIO = DEFLATE_RATIO * 8 * 4, // one bit picks a colour and its alpha
    JPEG_RATIO = 8 * 64 * 3 * 2, // a bit for each block of 64 samples, some of them subsampled
    BMP_RATIO = 128 * 3,         // two bytes give a run of 255 colours
};

static bool is_arithmetic_jpeg(const Buffer *file) {
    return memmem(file->data, file->size, "\xff\xc9", 2) ||
           memmem(file->data, file->size, "\xff\xca", 2);
}

static size_t decoding_allowance(const Packet *packet) {
    switch (packet->format) {
    case FORMAT_PNG:
        return PNG_RATIO;
    case FORMAT_JPEG:
        return is_arithmetic_jpeg(&packet->bytes) ? RATION_UNBOUNDED : JPEG_RATIO;
    case FORMAT_BMP:
        return BMP_RATIO;
    case FORMAT_TIFF: // strips may share their bytes, and some codecs have no floor
        return RATION_UNBOUNDED;
    default:
        return RATION_PLAIN;
    }
}

static void check_picture(const Image *picture, Content content) {
    CHECK(picture->channels == 1 || (picture->channels == 3 && content != CONTENT_GREY),
          "a picture has %zu channels", picture->channels);
    CHECK(picture->type == SAMPLE_F32 ? picture->white > 0
                                      : picture->white >= 1 && picture->white <= UINT16_MAX,
          "white is %g", picture->white);
    const bool can_exceed = picture->type != SAMPLE_F32 &&
                            picture->white != (picture->type == SAMPLE_U8 ? UINT8_MAX : UINT16_MAX);
    for (size_t i = 0; can_exceed && i < image_sample_count(picture); i++)
        CHECK(image_sample(picture, i) <= picture->white, "sample %zu is above white", i);
}

static void check_field(const Image *field) {
    CHECK(field->type == SAMPLE_F32 && field->channels <= 2, "a field has %zu channels of type %d",
          field->channels, field->type);
    const float *values = field->data;
    for (size_t i = 0; i < image_sample_count(field); i++)
        CHECK(isfinite(values[i - i % field->channels]) ? isfinite(values[i])
                                                        : values[i] == INFINITY,
              "value %zu is neither known nor unknown", i);
}

static void decode_as_stored(const Packet *packet, Image *storage, Outcome *outcome) {
    Raster raster;
    if (!outcome_step(outcome, decode_stored(packet, storage, &raster, &outcome->error)))
        return;
    CHECK((raster.colours == 1 || raster.colours == 3) &&
              raster.colours + (raster.alpha != ALPHA_NONE) <= raster.channels &&
              raster.alpha <= ALPHA_STRAIGHT,
          "%zu channels hold %zu colours and alpha of kind %d", raster.channels, raster.colours,
          raster.alpha);
    outcome_add(outcome, storage->data, raster_byte_count(&raster));
}

static void decode_frame(const Packet *packet, Image *image, Outcome *outcome) {
    static const Content contents[] = {CONTENT_COLOUR, CONTENT_GREY, CONTENT_MASK, CONTENT_FIELD};
    size_t width = 0, height = 0;
    decode_as_stored(packet, image, outcome);
    for (size_t i = 0; i < COUNT_OF(contents); i++) {
        if (!outcome_step(outcome, decode_packet(packet, contents[i], image, &outcome->error)))
            continue;
        CHECK(image_check_size(image->width, image->height, &outcome->error), "%s",
              outcome->error.text);
        CHECK(width == 0 || (image->width == width && image->height == height),
              "the size depends on the content");
        width = image->width;
        height = image->height;
        if (contents[i] == CONTENT_FIELD)
            check_field(image);
        else
            check_picture(image, contents[i]);
        outcome_add(outcome, &width, sizeof width);
        outcome_add(outcome, image->data, image_byte_count(image));
    }
}

typedef enum { PASS_SKIP, PASS_DEMUX, PASS_DECODE } Pass;

static void read_stream(const char *path, Pass pass, Outcome *outcome) {
    Reader *reader = reader_open(path, &outcome->error);
    if (!outcome_step(outcome, reader != NULL))
        return;
    Packet packet = {0};
    Image image = {0};
    if (pass == PASS_DECODE) // takes effect for the file, which must still agree with the pipe
        reader_defer_samples(reader);
    if (pass == PASS_DEMUX) // as cv-convert does to tell the kind; the frame must not be lost
        (void)reader_peek(reader);
    while (!reader_at_end(reader)) {
        const bool taken =
            (pass == PASS_SKIP ? reader_skip : reader_next)(reader, &packet, &outcome->error);
        CHECK(taken || reader_at_end(reader), "a failed reader goes on");
        // After a PNG or JPEG, bytes that are no frame end a lone file but damage a pipe.
        const bool compared =
            taken || pass != PASS_DECODE || !strstr(outcome->error.text, "between");
        if (compared && outcome_step(outcome, taken) && pass == PASS_DECODE &&
            outcome_step(outcome, packet_load_samples(&packet, path, false, &outcome->error))) {
            ration_allow(decoding_allowance(&packet));
            decode_frame(&packet, &image, outcome);
            ration_allow(RATION_PLAIN);
        }
    }
    reader_close(reader);
    buffer_free(&packet.bytes);
    image_free(&image);
}

static void skip_frames(const char *path, Outcome *outcome) {
    read_stream(path, PASS_SKIP, outcome);
}

static void demux_frames(const char *path, Outcome *outcome) {
    read_stream(path, PASS_DEMUX, outcome);
}

static void decode_frames(const char *path, Outcome *outcome) {
    read_stream(path, PASS_DECODE, outcome);
}

// Inputs that start as another target's format are left to it.
static void fuzz_stream(const uint8_t *data, size_t size, Format one, Format other) {
    const Format format = format_sniff(data, size);
    if (format != one && format != other && format != FORMAT_UNKNOWN)
        return;
    fuzz_parse(decode_frames, data, size);
    const Outcome skipped = fuzz_parse_again(skip_frames), taken = fuzz_parse_again(demux_frames);
    CHECK(skipped.digest == taken.digest || skipped.out_of_memory || taken.out_of_memory,
          "reader_skip() and reader_next() disagree on the frames");
}

void fuzz_pnm(const uint8_t *data, size_t size) {
    fuzz_stream(data, size, FORMAT_PNM, FORMAT_PFM);
}

void fuzz_y4m(const uint8_t *data, size_t size) {
    fuzz_stream(data, size, FORMAT_Y4M, FORMAT_Y4M);
}

void fuzz_arrays(const uint8_t *data, size_t size) {
    fuzz_stream(data, size, FORMAT_FLO, FORMAT_NPY);
}

void fuzz_bmp(const uint8_t *data, size_t size) {
    fuzz_stream(data, size, FORMAT_BMP, FORMAT_BMP);
}

void fuzz_tiff(const uint8_t *data, size_t size) {
    fuzz_stream(data, size, FORMAT_TIFF, FORMAT_TIFF);
}

// Without this, hardly any mutation would get past libpng's checks. It mends the first PNG of a
// stream.
static void mend_checksums(uint8_t *png, size_t size) {
    enum { SIGNATURE_BYTES = 8, FIELD_BYTES = 4, FRAMING_BYTES = 3 * FIELD_BYTES };
    for (size_t at = SIGNATURE_BYTES; at + FRAMING_BYTES <= size;) {
        const size_t length = (size_t)unsigned_value(png + at, FIELD_BYTES, true);
        if (length > size - at - FRAMING_BYTES)
            return;
        const uint32_t sum =
            __builtin_bswap32((uint32_t)crc32_z(0, png + at + FIELD_BYTES, FIELD_BYTES + length));
        at += length + FRAMING_BYTES;
        memcpy(png + at - FIELD_BYTES, &sum, FIELD_BYTES);
    }
}

void fuzz_png_jpeg(const uint8_t *data, size_t size) {
    uint8_t *copy = memcpy(check_allocate(size, 1), data, size);
    if (format_sniff(copy, size) == FORMAT_PNG)
        mend_checksums(copy, size);
    fuzz_stream(copy, size, FORMAT_PNG, FORMAT_JPEG);
    free(copy);
}
