// cv-features on a device: the steps of its Tool, from the files that options name to an item's
// records.
#pragma once

#include "kernels/features/features.h"
#include "tools/support/mask.h"
#include "tools/support/runner.h"

typedef struct {
    FeaturesParams params;         // what a preset sets
    FeaturesDescriptor descriptor; // replaces that of `params`
    const char *points_path;
    Mask mask;

    Buffer points; // Keypoints
    bool has_angles;
} ExtractorSettings;

bool extractor_load(void *settings, Error *error) MUST_CHECK;
void extractor_unload(void *settings);
const Image *extractor_mask(const void *settings);

void *extractor_create(Device *device, const void *settings, size_t width, size_t height,
                       Error *error) MUST_CHECK;
void extractor_destroy(void *plan);
bool extractor_begin(void *plan, const Item *item, StagedItem *staged, Error *error) MUST_CHECK;
void extractor_estimate(void *plan, const StagedItem *staged);
bool extractor_fetch(void *plan, Item *item, Error *error) MUST_CHECK;

// An item's records, after extractor_fetch().
typedef struct {
    const Keypoint *points;
    const uint8_t *descriptors;
    size_t count;
    FeaturesDescriptor descriptor;
} Extraction;

Extraction extractor_result(const ExtractorSettings *settings, const Item *item);
