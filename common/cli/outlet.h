// How a destination's template and format spread the items over files.
#pragma once

#include "common/cli/naming.h"
#include "common/cli/pipeline.h"

typedef struct {
    const char *pattern;
    char axis;
    TemplateKind kind;
    bool is_stream;      // stdout, a device or a FIFO
    bool is_fixed;       // all items get one name
    bool own_files;      // each item gets a file to itself
    bool shares_files;   // several items may follow each other in one output
    bool keeps_the_rest; // a failed item leaves such an output valid
} Outlet;

// One for each destination. Failing is a usage error.
bool outlets_describe(const Pipeline *pipeline, Outlet *outlets, Error *error) MUST_CHECK;
