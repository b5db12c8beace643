// The angles of a few points, which the descriptors find while the patches are in the cache.
#pragma once

#include "kernels/features/features_stages.h"

// Gives the points at these indices their angles, on the caller's thread.
void CPU_STAGE(features_orient_some)(const FeaturesJob *job, const uint32_t *indices, size_t count);
