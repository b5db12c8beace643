// -r: whether outputs exist, are no older than their inputs, and were made from the same frames.
#pragma once

#include "common/base/compiler.h"

#include <time.h>

// A zeroed one has seen no file.
typedef struct {
    struct timespec newest_input, oldest_output;
    bool has_output;
    bool stale; // whatever the times
} Freshness;

// A pipe has no age.
void freshness_add_input(Freshness *freshness, const char *path);
void freshness_add_output(Freshness *freshness, const char *path);

// Times do not show that a frame was removed, or added with an old date. So an output bears a
// digest of the frames that it was made from, as an extended attribute, where its file system has
// them. An output without one goes by the times alone.
void origin_write(int descriptor, uint64_t origin);
bool origin_read(const char *path, uint64_t *origin) MUST_CHECK;

// The origin of a file after one more item; that of no items is 0.
static inline uint64_t origin_add(uint64_t origin, uint64_t item) {
    return origin * 31 + item;
}

bool freshness_holds(const Freshness *freshness);
