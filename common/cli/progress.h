// A bar with the rate and the time left, where stderr is a terminal.
#pragma once

#include "common/base/compiler.h"

typedef struct {
    size_t total, done; // `total` is 0 where it is not known
    double first_done_at, shown_at;
} Progress;

Progress progress_start(size_t total);
void progress_add_item(Progress *progress);
