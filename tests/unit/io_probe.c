// Shows test_formats.py what common/io makes of a file.
//   io_probe points FILE            the points, as float32 pairs
//   io_probe CONTENT FILE           each frame as "width height channels type white\n" and samples
//   io_probe CONTENT FILE FORMAT    each frame encoded again
#include "common/io/decode.h"
#include "common/io/encode.h"
#include "common/io/points.h"
#include "tests/support/check.h"

#include <stdio.h>
#include <string.h>

static Content content_from_name(const char *name) {
    static const char *const names[] = {[CONTENT_GREY] = "grey",
                                        [CONTENT_COLOUR] = "colour",
                                        [CONTENT_FLOW] = "flow",
                                        [CONTENT_DISPARITY] = "disparity",
                                        [CONTENT_FIELD] = "field"};
    size_t content = 0;
    while (content < COUNT_OF(names) && strcmp(name, names[content]) != 0)
        content++;
    CHECK(content < COUNT_OF(names), "no content is called %s", name);
    return (Content)content;
}

static bool show(const Image *image, Content content, Format format, Buffer *out, Error *error) {
    static const char *const types[] = {
        [SAMPLE_U8] = "u1", [SAMPLE_U16] = "u2", [SAMPLE_F32] = "f4"};
    if (format == FORMAT_UNKNOWN)
        return buffer_printf(out, error, "%zu %zu %zu %s %g\n", image->width, image->height,
                             image->channels, types[image->type], image->white) &&
               buffer_append(out, image->data, image_byte_count(image), error);
    if (content == CONTENT_FLOW)
        return encode_flow(image, format, out, error);
    if (content == CONTENT_DISPARITY)
        return encode_disparity(image, format, out, error);
    return (format != FORMAT_Y4M || out->size > 0 || encode_y4m_header(image, 25, out, error)) &&
           encode_picture(image, format, out, error);
}

static bool show_frames(const char *path, Content content, Format format, Buffer *out,
                        Error *error) {
    Reader *reader = reader_open(path, error);
    Packet packet = {0};
    Image image = {0};
    bool sound = reader != NULL;
    while (sound && !reader_at_end(reader))
        sound = reader_next(reader, &packet, error) &&
                decode_packet(&packet, content, &image, error) &&
                show(&image, content, format, out, error);
    reader_close(reader);
    buffer_free(&packet.bytes);
    image_free(&image);
    return sound;
}

int main(int argc, char **argv) {
    CHECK(argc == 3 || argc == 4, "usage: io_probe points|CONTENT FILE [FORMAT]");
    Buffer out = {0};
    Error error;
    const bool done = strcmp(argv[1], "points") == 0
                          ? points_read_file(argv[2], &out, &error)
                          : show_frames(argv[2], content_from_name(argv[1]),
                                        format_from_name(argc == 4 ? argv[3] : ""), &out, &error);
    CHECK(out.size == 0 || fwrite(out.data, out.size, 1, stdout) == 1, "cannot write");
    buffer_free(&out);
    if (!done)
        (void)fprintf(stderr, "io_probe: %s\n", error.text);
    return done ? 0 : 1;
}
