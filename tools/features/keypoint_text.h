// An image's points and descriptors as text.
#pragma once

#include "tools/features/extractor.h"

// By FeaturesDescriptor; ends with NULL.
extern const char *const DESCRIPTOR_NAMES[];

bool keypoints_to_table(const Extraction *found, size_t frame, Encoding *encoding,
                        Error *error) MUST_CHECK;

// What COLMAP's feature_importer reads for one image.
bool keypoints_to_colmap(const Extraction *found, Buffer *text, Error *error) MUST_CHECK;
