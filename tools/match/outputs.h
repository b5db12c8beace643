// What cv-match writes: the matches that agree with the model, and the table of models.
#pragma once

#include "common/batch/batch.h"

// As in Tool, for an item whose records are as matcher_fetch() leaves them.
bool outputs_encode(const void *settings, Item *item, Encoding *encoding, Error *error) MUST_CHECK;
