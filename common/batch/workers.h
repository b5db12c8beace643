// Computes the items of a ring: on the caller's thread, and in a long batch on further workers
// beside it, so that one item's transfers overlap with another's kernels.
#pragma once

#include "common/batch/ring.h"

// Returns when the ring has stopped. `began` is when the run did, by host_time_ms().
void workers_run(Ring *ring, double began);
