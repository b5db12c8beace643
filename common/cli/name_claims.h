// Keeps two results of a run from getting one file, however its name is spelt.
#pragma once

#include "common/cli/outlet.h"

#include <limits.h>

// Set the first two members and zero the rest.
typedef struct {
    const Pipeline *pipeline;
    const Outlet *outlets;

    uint64_t *marks; // an open hash table: a name's hash, with its destination in the lowest bits
    size_t capacity, count;
    struct {
        char given[PATH_MAX];
        uint64_t hash;                    // of where it leads
    } folders[PIPELINE_MAX_DESTINATIONS]; // the last of each
} NameClaims;

// Returns an exit status: a usage error where the name is taken. The error gives the cause alone.
int name_claims_add(NameClaims *claims, size_t destination, const char *name, Error *error);

void name_claims_free(NameClaims *claims);
