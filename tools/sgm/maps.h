// What cv-sgm writes: disparity, and confidence.
#pragma once

#include "common/batch/batch.h"

// As in Tool. Each output gets the result of its own index.
bool maps_encode(const void *settings, Item *item, Encoding *encoding, Error *error) MUST_CHECK;
