// The tracker written plainly, in doubles, a sample at a time.
#pragma once

#include "kernels/lk/lk.h"
#include "kernels/shared/pyramid.h"

// The pyramids are in host memory.
LkTrack lk_reference_follow(const LkParams *params, const Pyramid *earlier, const Pyramid *later,
                            LkTrack track);
