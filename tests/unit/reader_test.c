// Every format that is written is read back from a pipe: whole, cut at each byte, and damaged.
#include "common/io/decode.h"
#include "common/io/encode.h"
#include "tests/support/check.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 120, DAMAGE_TRIALS = 300 };

typedef struct {
    Format format;
    Content content;
    size_t channels;
    SampleType type;
} Kind;

static const Kind KINDS[] = {
    {FORMAT_PNG, CONTENT_COLOUR, 1, SAMPLE_U8},     {FORMAT_PNG, CONTENT_COLOUR, 3, SAMPLE_U16},
    {FORMAT_JPEG, CONTENT_COLOUR, 3, SAMPLE_U8},    {FORMAT_PNM, CONTENT_COLOUR, 1, SAMPLE_U8},
    {FORMAT_PNM, CONTENT_COLOUR, 3, SAMPLE_U16},    {FORMAT_Y4M, CONTENT_COLOUR, 1, SAMPLE_U8},
    {FORMAT_Y4M, CONTENT_COLOUR, 3, SAMPLE_U8},     {FORMAT_FLO, CONTENT_FLOW, 2, SAMPLE_F32},
    {FORMAT_PNG, CONTENT_FLOW, 2, SAMPLE_F32},      {FORMAT_NPY, CONTENT_FLOW, 2, SAMPLE_F32},
    {FORMAT_PFM, CONTENT_DISPARITY, 1, SAMPLE_F32}, {FORMAT_PNG, CONTENT_DISPARITY, 1, SAMPLE_F32},
    {FORMAT_NPY, CONTENT_DISPARITY, 1, SAMPLE_F32}, {FORMAT_BMP, CONTENT_COLOUR, 1, SAMPLE_U8},
    {FORMAT_BMP, CONTENT_COLOUR, 3, SAMPLE_U8},     {FORMAT_NPY, CONTENT_COLOUR, 3, SAMPLE_U16},
    {FORMAT_PFM, CONTENT_FLOW, 2, SAMPLE_F32},
#if HAVE_TIFF
    {FORMAT_TIFF, CONTENT_COLOUR, 3, SAMPLE_U16},   {FORMAT_TIFF, CONTENT_FLOW, 2, SAMPLE_F32},
#endif
};

static Error error;
static Packet packet;
static Image original, decoded;
static Buffer file;

static void make_file(const Kind *kind, size_t width, size_t height) {
    CHECK(image_reshape(&original, width, height, kind->channels, kind->type, &error), "%s",
          error.text);
    for (size_t i = 0; kind->type != SAMPLE_F32 && i < image_byte_count(&original); i++)
        ((uint8_t *)original.data)[i] = (uint8_t)random_int(0, 255);
    for (size_t i = 0; kind->type == SAMPLE_F32 && i < image_sample_count(&original); i++)
        ((float *)original.data)[i] = (float)random_int(1, 16000) / 64; // exact in KITTI PNG
    file.size = 0;
    CHECK(kind->format != FORMAT_Y4M || encode_y4m_header(&original, 25, &file, &error), "%s",
          error.text);
    CHECK((kind->content == CONTENT_FLOW ? encode_flow
           : kind->content == CONTENT_DISPARITY
               ? encode_disparity
               : encode_picture)(&original, kind->format, &file, &error),
          "%s", error.text);
}

// Returns the end to write to, which holds the first `size` bytes of the file.
static int open_pipe(Reader **reader, size_t size) {
    int ends[2];
    CHECK(pipe(ends) == 0 && dup2(ends[0], STDIN_FILENO) == STDIN_FILENO && close(ends[0]) == 0,
          "no pipe");
    CHECK(write(ends[1], file.data, size) == (ssize_t)size, "the pipe is too small");
    *reader = reader_open("-", &error);
    CHECK(*reader, "%s", error.text);
    return ends[1];
}

// The pipe stays open, so a reader that wants a byte beyond its frame waits for the alarm.
static void test_frames_arrive_one_at_a_time(const Kind *kind) {
    const bool lossy =
        kind->format == FORMAT_JPEG || (kind->format == FORMAT_Y4M && kind->channels == 3);
    Reader *reader = NULL;
    const int writer = open_pipe(&reader, 0);
    for (int frame = 0; frame < 3; frame++) {
        CHECK(write(writer, file.data, file.size) == (ssize_t)file.size, "the pipe is too small");
        CHECK(!reader_holds_text(reader) && !reader_at_end(reader), "frame %d is not seen", frame);
        CHECK(reader_next(reader, &packet, &error) &&
                  decode_packet(&packet, kind->content, &decoded, &error),
              "%s", error.text);
        CHECK(decoded.width == original.width && decoded.height == original.height &&
                  decoded.channels == original.channels && decoded.type == original.type,
              "the shape changed");
        CHECK(lossy || memcmp(decoded.data, original.data, image_byte_count(&original)) == 0,
              "the samples changed");
    }
    close(writer);
    CHECK(reader_at_end(reader), "a frame too many");
    reader_close(reader);
}

static bool read_first_bytes(const Kind *kind, size_t size) {
    Reader *reader = NULL;
    close(open_pipe(&reader, size));
    error.text[0] = '\0';
    const bool taken = reader_next(reader, &packet, &error);
    CHECK(taken || reader_at_end(reader), "a failed reader goes on");
    reader_close(reader);
    return taken && decode_packet(&packet, kind->content, &decoded, &error);
}

static void test_every_cut_is_refused(const Kind *kind) {
    const size_t longest_signature = 10;
    for (size_t size = 0; size < file.size; size++) {
        CHECK(!read_first_bytes(kind, size), "%zu of %zu bytes pass", size, file.size);
        CHECK(size < longest_signature || strstr(error.text, "truncated") ||
                  strstr(error.text, "no frame"),
              "%zu bytes: %s", size, error.text);
    }
}

// The sanitizers do most of the checking here.
static void test_damage_is_survived(const Kind *kind) {
    for (int trial = 0; trial < DAMAGE_TRIALS; trial++) {
        uint8_t *byte = file.data + random_int(0, (int)file.size - 1);
        const uint8_t sound = *byte;
        *byte ^= (uint8_t)(1 << random_int(0, 7));
        const bool passed = read_first_bytes(kind, file.size);
        CHECK(passed || (*error.text && !strchr(error.text, '\n')), "not one line: %s", error.text);
        CHECK(!passed || kind->format != FORMAT_PNG, "byte %td of a PNG is not checked",
              byte - file.data);
        *byte = sound;
    }
}

static void test_frame_rates(void) {
    static const struct {
        double rate;
        const char *tag;
    } cases[] = {{25, " F25:1 "},           {30, " F30:1 "},  {29.97, " F30000:1001 "},
                 {23.976, " F24000:1001 "}, {0.5, " F5:10 "}, {1000, " F1000:1 "}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        file.size = 0;
        CHECK(encode_y4m_header(&original, cases[i].rate, &file, &error), "%s", error.text);
        CHECK(strstr((char *)file.data, cases[i].tag), "%g gives %s", cases[i].rate,
              (char *)file.data);
    }
}

int main(void) {
    static const size_t sizes[][2] = {{1, 1}, {4, 2}, {17, 13}};
    alarm(PATIENCE_SECONDS);
    for (const Kind *kind = KINDS; kind < KINDS + COUNT_OF(KINDS); kind++) {
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            check_context("%s, %zux%zux%zu", format_name(kind->format), sizes[i][0], sizes[i][1],
                          kind->channels);
            make_file(kind, sizes[i][0], sizes[i][1]);
            test_frames_arrive_one_at_a_time(kind);
            test_every_cut_is_refused(kind);
            test_damage_is_survived(kind);
        }
    }
    test_frame_rates();
    return 0;
}
