// The steps of cv-lk's Tool: it starts tracks, follows them, and replaces those that end.
#pragma once

#include "common/io/text/points.h"
#include "kernels/lk/lk.h"
#include "kernels/model/model.h"
#include "tools/support/mask.h"
#include "tools/support/runner.h"

typedef struct {
    LkParams params;
    const char *points_path, *tracks_path;
    Mask mask;
    int count, radius; // of detected points
    float threshold;
    int grid; // its spacing, or 0
    bool replenish;
    ModelKind motion;
    float motion_tolerance;

    Buffer given; // Points
} TrackerSettings;

// An item's records, in the order of the table.
typedef struct {
    size_t frame, id;
    LkTrack track;
    Point before; // where it was a frame earlier, unless it is new
} TrackRow;

bool tracker_load(void *settings, Error *error) MUST_CHECK;
void tracker_unload(void *settings);
const Image *tracker_mask(const void *settings);
void *tracker_create(Device *device, const void *settings, size_t width, size_t height,
                     Error *error) MUST_CHECK;
void tracker_destroy(void *plan);
bool tracker_begin(void *plan, const Item *item, StagedItem *staged, Error *error) MUST_CHECK;
void tracker_prepare(void *plan, int slot, const Frame *frame);
void tracker_estimate(void *plan, const StagedItem *staged);
bool tracker_fetch(void *plan, Item *item, Error *error) MUST_CHECK;
