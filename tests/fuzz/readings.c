// Serves an input as a file and as a pipe, and compares what a parser makes of each.
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/ration.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

enum { LONGEST_PIECE = 61 };

ssize_t __real_read(int descriptor, void *bytes, size_t most);
ssize_t __wrap_read(int descriptor, void *bytes, size_t most);

static struct {
    const uint8_t *data;
    size_t size;
    size_t piece, delivered; // through the pipe
    char path[32];           // of the file
} input;

static bool fails_each_allocation;

void fuzz_set_thorough(bool thorough) {
    fails_each_allocation = thorough;
}

// The program is linked so that our code's read() comes here. Stdin is a pipe by its type alone: a
// real one would need a second thread, and its pieces would differ from run to run.
ssize_t __wrap_read(int descriptor, void *bytes, size_t most) {
    if (descriptor != STDIN_FILENO)
        return __real_read(descriptor, bytes, most);
    size_t count = input.size - input.delivered;
    count = count < input.piece ? count : input.piece;
    count = count < most ? count : most;
    if (count > 0)
        memcpy(bytes, input.data + input.delivered, count);
    input.delivered += count;
    return (ssize_t)count;
}

static int open_file_and_pipe(void) {
    int ends[2];
    const int file = memfd_create("input", MFD_CLOEXEC);
    CHECK(file > STDIN_FILENO && pipe(ends) == 0 && dup2(ends[0], STDIN_FILENO) == STDIN_FILENO &&
              close(ends[0]) == 0 && close(ends[1]) == 0,
          "cannot make a file and a pipe");
    (void)snprintf(input.path, sizeof input.path, "/proc/self/fd/%d", file);
    return file;
}

static void serve(const uint8_t *data, size_t size) {
    static int file = -1;
    if (file < 0)
        file = open_file_and_pipe();
    CHECK(pwrite(file, data, size, 0) == (ssize_t)size && ftruncate(file, (off_t)size) == 0,
          "cannot write the input");
    input.data = data;
    input.size = size;
}

void outcome_add(Outcome *outcome, const void *bytes, size_t count) {
    if (count > 0)
        outcome->digest = (uint32_t)crc32_z(outcome->digest, bytes, count);
}

bool outcome_step(Outcome *outcome, bool done) {
    char *text = outcome->error.text;
    CHECK(done || (*text && !strchr(text, '\n')), "a failure's message is '%s'", text);
    outcome->out_of_memory |= !done && outcome->error.kind == ERROR_MEMORY;
    outcome_add(outcome, &done, sizeof done);
    *text = '\0';
    return done;
}

static Outcome read_with(Parser *parse, const char *path, Ration ration, size_t *requests) {
    Outcome outcome = {0};
    input.delivered = 0;
    ration.input_size = input.size;
    ration_start(ration);
    parse(path, &outcome);
    *requests = ration_end();
    return outcome;
}

Outcome fuzz_parse_again(Parser *parse) {
    size_t requests = 0;
    return read_with(parse, input.path, (Ration){0}, &requests);
}

void fuzz_parse(Parser *parse, const uint8_t *data, size_t size) {
    const size_t choice = crc32_z(0, data, size);
    size_t requests = 0;
    serve(data, size);
    input.piece = 1 + choice % LONGEST_PIECE;
    const Outcome piped = read_with(parse, "-", (Ration){.filling = 0x55}, &requests);
    const Outcome whole = read_with(parse, input.path, (Ration){.filling = 0xaa}, &requests);
    CHECK(piped.digest == whole.digest || piped.out_of_memory || whole.out_of_memory,
          "a file and a pipe in pieces of %zu bytes give different results", input.piece);
    const size_t count = requests;
    for (size_t trial = 0; trial < count && (trial == 0 || fails_each_allocation); trial++) {
        const Ration ration = {.failing_request = 1 + (choice + trial) % count};
        const Outcome starved = read_with(parse, input.path, ration, &requests);
        CHECK(starved.digest == whole.digest || starved.out_of_memory,
              "the failure of allocation %zu changes the result unreported",
              ration.failing_request);
    }
}
