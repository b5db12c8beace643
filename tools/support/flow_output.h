// What the dense flow tools share: their formats, and the way from device memory to a file.
#pragma once

#include "tools/support/runner.h"

extern const Format FLOW_FORMATS[];

// Downloads packed (u, v) pairs, a field the size of the item's frames.
bool flow_output_fetch(Device *device, const float *flow, Item *item, Error *error) MUST_CHECK;

bool flow_output_encode(const void *settings, const Item *item, Encoding *encoding, Error *error);
