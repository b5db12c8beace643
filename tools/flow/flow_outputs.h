// What a dense flow tool writes: fields, x and y pictures, statistics and occlusion maps.
#pragma once

#include "common/batch/batch.h"
#include "tools/flow/flow_settings.h"

// Adds the outputs beyond that of -o. Failing is a usage error.
bool flow_outputs_configure(FlowSettings *settings, Batch *batch, Error *error) MUST_CHECK;

// As in Tool.
bool flow_outputs_encode(const void *settings, Item *item, Encoding *encoding,
                         Error *error) MUST_CHECK;

// For the end of the run.
void flow_outputs_warn_of_clipping(const FlowSettings *settings);
