// The files of one item after another: what it reads, and what its outputs are called.
#pragma once

#include "common/cli/freshness.h"
#include "common/cli/item_walk.h"
#include "common/cli/outlet.h"

enum { ITEM_MAX_FILES_READ = ITEM_MAX_INPUTS + PIPELINE_MAX_SIDE_INPUTS };

// Set the first two members and zero the rest.
typedef struct {
    const Catalogue *catalogue;
    const Outlet *outlets;

    const char *inputs[ITEM_MAX_FILES_READ + 1]; // its frames' and side templates'; ends with NULL
    Buffer names[PIPELINE_MAX_DESTINATIONS];
    bool goes_on[PIPELINE_MAX_DESTINATIONS]; // it adds to the file of the item before
    uint64_t origin; // of its frames' file names and places, but not of their folders

    char rooms[ITEM_MAX_INPUTS][PATH_MAX], last_input[PATH_MAX];
    Buffer sides[PIPELINE_MAX_SIDE_INPUTS], last_name;
} ItemFiles;

bool item_files_advance(ItemFiles *files, const ItemRef *item, Error *error) MUST_CHECK;
void item_files_free(ItemFiles *files);

static inline const char *item_files_output(const ItemFiles *files, size_t destination) {
    return (const char *)files->names[destination].data;
}
