// The front end of the dense flow tools: their inputs, shared options and outputs.
#pragma once

#include "common/cli/command.h"
#include "kernels/shared/flow_method.h"

typedef struct {
    const char *name, *summary, *examples; // as in Command
    const Option *options;                 // the method's; offsets are into its parameters
    const Preset *presets;
    size_t params_size;
    const FlowMethod *method;
} FlowTool;

// The whole of main().
int flow_tool_main(const FlowTool *tool, int argc, char **argv);
