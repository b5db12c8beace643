// The operands whose frames are counted only as they are read.
#pragma once

#include "common/cli/catalogue.h"

// Set the first two members and zero the rest.
typedef struct {
    Catalogue *catalogue;
    Reader *opened; // optional: the first operand, already open; live_input_close() closes it

    Stream streams[ITEM_MAX_INPUTS];
} LiveInput;

// The operand's stream, standing before a frame; NULL at its end, which is then in the catalogue.
// May wait for a pipe. Whoever passes the frame calls catalogue_count_frame().
Stream *live_input_next(LiveInput *input, size_t operand);

void live_input_close(LiveInput *input);
