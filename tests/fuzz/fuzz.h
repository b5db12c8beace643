// What the fuzz targets share. A target hands a Parser to fuzz_parse(), which reads the same bytes
// in several ways and holds the outcomes against each other.
#pragma once

#include "common/base/error.h"
#include "tests/support/check.h"

// libFuzzer's entry points. The target is chosen by the argument --target=NAME.
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef void FuzzTarget(const uint8_t *data, size_t size);
FuzzTarget fuzz_pnm, fuzz_y4m, fuzz_arrays, fuzz_png_jpeg, fuzz_bmp, fuzz_tiff; // frames.c
FuzzTarget fuzz_points, fuzz_tables, fuzz_geometry;                             // texts.c
FuzzTarget fuzz_arguments;                                                      // arguments.c
FuzzTarget fuzz_batch;                                                          // batch.c

// What one reading came to. It starts zeroed.
typedef struct {
    uint32_t digest; // of all that was read, and of which steps failed
    bool out_of_memory;
    Error error; // for each step to use
} Outcome;

// Notes a step's result and passes it on. A failure must have left one line in `outcome->error`.
bool outcome_step(Outcome *outcome, bool done);

void outcome_add(Outcome *outcome, const void *bytes, size_t count);

typedef void Parser(const char *path, Outcome *outcome);

// The outcome must be the same from a file and from a pipe that delivers in small pieces. When an
// allocation fails, it must be the same again, or say so.
void fuzz_parse(Parser *parse, const uint8_t *data, size_t size);

// Whether fuzz_parse() fails each allocation in turn, instead of just one.
void fuzz_set_thorough(bool thorough);

// Reads the bytes of the last fuzz_parse() once more, from the file.
Outcome fuzz_parse_again(Parser *parse);
