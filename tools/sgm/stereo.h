// cv-sgm's steps for the runner: from an item's frames to its maps.
#pragma once

#include "kernels/sgm/sgm.h"
#include "tools/support/mask.h"
#include "tools/support/runner.h"

typedef struct {
    SgmParams params; // no disparities: -D auto
    const char *confidence_path;
    Mask mask;
    size_t memory;
    bool side_by_side;
    Image doubled_mask; // over both views of a side-by-side frame
} StereoSettings;

enum { RESULT_DISPARITY, RESULT_CONFIDENCE };

bool stereo_load(void *settings, Error *error) MUST_CHECK;
void stereo_unload(void *settings);
const Image *stereo_mask(const void *settings);

void *stereo_create(Device *device, const void *settings, size_t width, size_t height,
                    Error *error) MUST_CHECK;
void stereo_destroy(void *plan);
bool stereo_begin(void *plan, const Item *item, StagedItem *staged, Error *error) MUST_CHECK;
void stereo_estimate(void *plan, const StagedItem *staged);
bool stereo_fetch(void *plan, Item *item, Error *error) MUST_CHECK;
