// The tracker written plainly, in doubles, a sample and a step at a time.
#pragma once

#include "kernels/lk/lk.h"
#include "kernels/shared/pyramid.h"

// All in host memory. `mask` may be NULL.
typedef struct {
    LkParams params;
    Pyramid earlier, later;
    const uint8_t *mask;
} LkScene;

void lk_reference_follow(const LkScene *scene, const LkTrack *from, LkTrack *to, size_t count);
