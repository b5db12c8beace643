// Stands in for libFuzzer where there is none: runs each file, and seeded mutations of it.
//   replay --target=NAME MUTATIONS FILE...
#include "common/base/buffer.h"
#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_RUN = 16, HEADER_BYTES = 64, MOST_CHANGES = 3, PATIENCE_SECONDS = 120 };

static Error error;

static void load(const char *path, Buffer *bytes) {
    FILE *file = fopen(path, "rb");
    CHECK(file, "cannot open %s", path);
    bytes->size = 0;
    for (int byte; (byte = getc(file)) != EOF;)
        CHECK(buffer_append(bytes, &(uint8_t){(uint8_t)byte}, 1, &error), "%s", error.text);
    CHECK(!ferror(file) && fclose(file) == 0, "cannot read %s", path);
}

static void mutate(Buffer *bytes) {
    static const uint8_t telling[] = "\0\1\x7f\x80\xff\n\r\t \"#,-.09";
    const int size = (int)bytes->size;
    const int reach = size > HEADER_BYTES && random_int(0, 1) ? HEADER_BYTES : size;
    const int at = random_int(0, reach - 1);
    const int run = random_int(1, size - at < LONGEST_RUN ? size - at : LONGEST_RUN);
    switch (random_int(0, 4)) {
    case 0:
        bytes->data[at] ^= (uint8_t)(1 << random_int(0, 7));
        break;
    case 1:
        bytes->data[at] = telling[random_int(0, sizeof telling - 2)];
        break;
    case 2: // drops a run
        memmove(bytes->data + at, bytes->data + at + run, (size_t)(size - at - run));
        bytes->size -= (size_t)run;
        break;
    case 3: // repeats a run
        CHECK(buffer_extend(bytes, (size_t)run, &error), "%s", error.text);
        memmove(bytes->data + at + run, bytes->data + at, (size_t)(size - at));
        break;
    default:
        bytes->size = (size_t)random_int(0, size - 1);
    }
}

int main(int argc, char **argv) {
    CHECK(argc > 3, "usage: replay --target=NAME MUTATIONS FILE...");
    LLVMFuzzerInitialize(&argc, &argv);
    alarm(PATIENCE_SECONDS);
    const long mutations = strtol(argv[2], NULL, 10);
    Buffer seed = {0}, input = {0};
    for (int i = 3; i < argc; i++) {
        load(argv[i], &seed);
        for (long mutation = 0; mutation <= mutations; mutation++) {
            check_context("%s, mutation %ld", argv[i], mutation);
            input.size = 0;
            CHECK(buffer_append(&input, seed.data, seed.size, &error), "%s", error.text);
            for (int left = random_int(1, MOST_CHANGES); mutation > 0 && left > 0; left--)
                if (input.size > 0)
                    mutate(&input);
            fuzz_set_thorough(mutation == 0);
            LLVMFuzzerTestOneInput(input.data, input.size);
        }
    }
    buffer_free(&seed);
    buffer_free(&input);
    return 0;
}
