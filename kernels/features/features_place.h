// Puts a point that was given, and not detected, on a level.
#pragma once

#include "kernels/features/features_stages.h"

// The job's levels have their sizes. For `has_angles`, see features_create_for_points().
Keypoint features_place_point(const FeaturesJob *job, Keypoint point, bool has_angles);
