// -b: the time of one item from device memory to device memory.
#pragma once

#include "common/cli/pipeline.h"
#include "kernels/device/device.h"

// With -b, makes the pipeline do its first item alone and print on stdout. Failing is a usage
// error.
bool benchmark_configure(const Invocation *invocation, Pipeline *pipeline, Error *error) MUST_CHECK;

// Warms up, times `runs` replays of `work`, and puts the table's row into the item's records.
// With `by_stage` it also reports the time of each stage.
bool benchmark_run(Device *device, DeviceWork work, void *context, const char *tool, int runs,
                   bool by_stage, Item *item, Error *error) MUST_CHECK;

bool benchmark_encode(const Item *item, Encoding *encoding, Error *error) MUST_CHECK;
