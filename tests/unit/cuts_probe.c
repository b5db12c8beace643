// Cuts each file after each of its bytes. What is then read must be the file's own first frames.
//   cuts_probe FILE...
#include "common/io/decode.h"
#include "tests/support/check.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

static Error error;

// The shape and samples of each frame up to the first failure. False if there is none.
static bool read_frames(const char *path, Buffer *frames) {
    Reader *reader = reader_open(path, &error);
    CHECK(reader, "%s", error.text);
    Packet packet = {0};
    Image image = {0};
    frames->size = 0;
    while (!reader_at_end(reader) && reader_next(reader, &packet, &error) &&
           (decode_packet(&packet, CONTENT_GREY, &image, &error) ||
            decode_packet(&packet, CONTENT_FIELD, &image, &error)))
        CHECK(buffer_printf(frames, &error, "%zux%zu %g", image.width, image.height, image.white) &&
                  buffer_append(frames, image.data, image_byte_count(&image), &error),
              "%s", error.text);
    reader_close(reader);
    buffer_free(&packet.bytes);
    image_free(&image);
    return frames->size > 0;
}

static void try_cuts(const char *path) {
    enum { LARGEST_FILE = 1 << 16 };
    Buffer whole = {0}, part = {0};
    check_context("%s", path);
    CHECK(read_frames(path, &whole), "%s", error.text);
    FILE *file = fopen(path, "rb");
    const int copy = memfd_create("copy", 0);
    CHECK(file && copy >= 0, "cannot copy the file");
    const ssize_t size = sendfile(copy, fileno(file), NULL, LARGEST_FILE);
    CHECK(size > 0 && size < LARGEST_FILE && fclose(file) == 0, "cannot copy the file");
    char copy_path[32];
    (void)snprintf(copy_path, sizeof copy_path, "/proc/self/fd/%d", copy);
    for (ssize_t kept = size - 1; kept >= 0; kept--) {
        CHECK(ftruncate(copy, kept) == 0, "cannot cut the file");
        CHECK(!read_frames(copy_path, &part) ||
                  (part.size <= whole.size && memcmp(part.data, whole.data, part.size) == 0),
              "%zd of %zd bytes give other pixels", kept, size);
    }
    close(copy);
    buffer_free(&whole);
    buffer_free(&part);
}

int main(int argc, char **argv) {
    CHECK(argc > 1, "usage: cuts_probe FILE...");
    for (int i = 1; i < argc; i++)
        try_cuts(argv[i]);
    return 0;
}
