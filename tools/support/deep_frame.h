// A grey picture of any depth as the floats of a deep Frame.
#pragma once

#include "common/base/image.h"

enum { FRAME_WHITE = 255 };

// Samples beyond black or `white` are clipped, and NaN is black. An 8-bit picture that was widened
// to more bits gets its own levels back; `mask` is NULL, or hides pixels that have no say in that.
bool deep_frame_scale(const Image *picture, float white, const Image *mask, Image *scaled,
                      Error *error) MUST_CHECK;
