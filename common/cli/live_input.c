#include "common/cli/live_input.h"

static Stream *open_operand(LiveInput *input, size_t operand) {
    const Catalogue *catalogue = input->catalogue;
    Stream *stream = &input->streams[catalogue_side(catalogue, operand)];
    stream_open(stream, operand, catalogue->pipeline->operands[operand],
                catalogue_content(catalogue, operand), operand == 0 ? input->opened : NULL);
    if (operand == 0)
        input->opened = NULL;
    return stream;
}

// One writer opens both FIFOs of pictures before it writes, but writes tables one after the other.
static void open_both(LiveInput *input) {
    const Catalogue *catalogue = input->catalogue;
    bool several[2];
    for (size_t i = 0; i < 2; i++) {
        const Operand *operand = &catalogue->operands[i];
        Stream *stream = operand->kind == OPERAND_LIVE ? open_operand(input, i) : NULL;
        several[i] = stream ? stream->content == CONTENT_KEYPOINTS && stream_holds_several(stream)
                            : operand->frames > 1;
    }
    for (size_t i = 0; i < 2; i++)
        input->streams[i].table.from_zero = several[1 - i];
}

Stream *live_input_next(LiveInput *input, size_t operand) {
    Catalogue *catalogue = input->catalogue;
    const Pipeline *pipeline = catalogue->pipeline;
    Stream *stream = &input->streams[catalogue_side(catalogue, operand)];
    const bool is_open = stream->open && stream->operand == operand;
    if (!is_open && pipeline->grouping == GROUP_ZIPPED)
        open_both(input);
    else if (!is_open) // a table that is the whole sequence cannot be meant as one frame
        open_operand(input, operand)->table.from_zero =
            pipeline->grouping == GROUP_CONSECUTIVE && pipeline->operand_count == 1;
    catalogue->operands[operand].counted = stream_is_over(stream);
    return catalogue->operands[operand].counted ? NULL : stream;
}

void live_input_close(LiveInput *input) {
    for (size_t i = 0; i < ITEM_MAX_INPUTS; i++)
        stream_close(&input->streams[i]);
    reader_close(input->opened);
    input->opened = NULL;
}
