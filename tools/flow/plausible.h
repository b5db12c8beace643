// Checks on the host for pairs and fields that say nothing about motion.
#pragma once

#include "common/batch/batch.h"

// The frame of a pair that is all but blank beside the other, or NULL. Both methods would follow
// the other's texture out of the frame. `ranges` is by input; `mask` is NULL or of their size.
const InputFrame *find_blank_frame(const Item *item, const GreyRange *ranges, const uint8_t *mask);

// Whether few of its vectors leave the frame. Those that do meet nothing to correct them.
bool field_stays_inside(const Image *field);
