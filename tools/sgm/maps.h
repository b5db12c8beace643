// What cv-sgm writes: disparity, and confidence.
#pragma once

#include "common/cli/pipeline.h"

// As in Tool. Each destination gets the result of its own index.
bool maps_encode(const void *settings, const Item *item, Encoding *encoding,
                 Error *error) MUST_CHECK;
