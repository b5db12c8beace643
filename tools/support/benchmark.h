// -b: the time of one item from device memory to device memory.
#pragma once

#include "common/batch/batch.h"
#include "kernels/device/device.h"
#include "kernels/shared/frame.h"

// With -b, makes the batch do its first item alone and print on stdout.
bool benchmark_configure(Batch *batch, Error *error) MUST_CHECK;

// Warms up, times replays of `work`, and appends the table's row, with the size of `frame`. Under
// -v it also reports the time of each stage.
bool benchmark_run(Device *device, DeviceWork work, void *context, const Batch *batch,
                   const Frame *frame, Buffer *row, Error *error) MUST_CHECK;

// For an item whose records are that row.
bool benchmark_encode(const Item *item, Encoding *encoding, Error *error) MUST_CHECK;
