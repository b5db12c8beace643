// How a tool describes its run.
#include "common/base/path.h"
#include "common/cli/pipeline.h"

#include <unistd.h>

Pipeline pipeline_for(const Invocation *invocation) {
    return (Pipeline){.operands = invocation->operands,
                      .operand_count = invocation->operand_count,
                      .list = invocation->list,
                      .selection = invocation->selection,
                      .threads = (size_t)invocation->threads,
                      .destinations = {{invocation->output, invocation->format}},
                      .destination_count = 1};
}

bool pipeline_add_destination(Pipeline *pipeline, const char *path, const Format *formats,
                              Error *error) {
    if (!path)
        return true;
    Destination *destination = &pipeline->destinations[pipeline->destination_count++];
    destination->path = path;
    return options_format_of_path(path, formats, &destination->format, error);
}

void pipeline_split_axes(Pipeline *pipeline) {
    pipeline->destinations[pipeline->destination_count++] = pipeline->destinations[0];
    pipeline->axes[0] = 'x';
    pipeline->axes[1] = 'y';
}

bool pipeline_reads_terminal(const Pipeline *pipeline) {
    return path_is_dash(pipeline->operands[0]) && isatty(STDIN_FILENO);
}

bool pipeline_check_stdin(const Pipeline *pipeline, Error *error) {
    size_t uses = path_is_dash(pipeline->list);
    for (size_t i = 0; i < PIPELINE_MAX_SIDE_INPUTS; i++)
        uses += path_is_dash(pipeline->side_inputs[i]);
    for (size_t i = 0; i < pipeline->operand_count; i++)
        uses += path_is_dash(pipeline->operands[i]);
    return uses <= 1 || error_set(error, "two inputs cannot both come from stdin (-)");
}
