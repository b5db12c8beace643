// Keeps outputs from harming inputs or each other, however they are spelt or linked, and from
// passing for what they are not. A refusal is a usage error that names the output.
#pragma once

#include "common/batch/job.h"

// Set `batch`, and zero the rest.
typedef struct {
    const Batch *batch;
    HashMap claims;         // for each name that is taken, its output plus 1
    HashMap folders, files; // for each input, its side plus 1; made once they are needed
    struct {
        char given[PATH_MAX];
        uint64_t hash; // of where it leads
        size_t side;   // plus 1, where it is an input folder
    } last_folders[BATCH_MAX_OUTPUTS];
} Guard;

// What the templates alone show.
bool guard_check_outputs(const Batch *batch, Error *error) MUST_CHECK;

// Fails where another result has the name.
bool guard_claim(Guard *guard, size_t output, const char *name, Error *error) MUST_CHECK;

// Looks the name up on the disk. `side_files` are the item's own side inputs, and may be empty.
bool guard_check_file(Guard *guard, size_t output, const char *name,
                      const Buffer side_files[BATCH_MAX_SIDE_INPUTS], Error *error) MUST_CHECK;

void guard_free(Guard *guard);
