// Gives each field its scale: that of --min and --max, or that of the first field of its sequence.
#pragma once

#include "common/batch/batch.h"
#include "tools/viz/scale.h"

// The fields that share a scale.
typedef struct {
    size_t first_item, width, height, channels;
} Series;

typedef struct {
    Scale given; // NaN where it is left to the fields
    Scale scale;
    Series series;
    bool settled, warned;
} Scaler;

// Takes the two options' values. Failing is a usage error.
bool scaler_start(Scaler *scaler, const char *least, const char *most, Error *error) MUST_CHECK;

// Appends an item's Scale to its records. Items come in order.
bool scaler_choose(Scaler *scaler, Item *item, Error *error) MUST_CHECK;
