#include "tools/lk/tracker.h"

#include "common/base/memory.h"
#include "kernels/features/features.h"
#include "tools/lk/roster.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    // The roster keeps the spacing. The detector's own radius stays small, because a corner that it
    // drops still drops others, which would leave one corner of a fine pattern.
    CORNER_RADIUS = 4,
    // A track stands in the way of about this many corners at the usual spacing, and of more at
    // a wider one.
    CORNERS_PER_TRACK = 6,
    USUAL_SPACING = 10,
    CORNER_PATCH = 9,    // keeps corners 4 pixels from the edge
    TRACKS_PER_NODE = 2, // room for a grid's tracks to bunch, as they do when the view widens
};

// A grid whose tracks have all moved alike leaves no node this far, in spacings, from all of them.
static const float GRID_CLEARANCE = 0.75f;

typedef struct {
    Device *device;
    const TrackerSettings *settings;
    int width, height;
    ItemMask mask;
    LkPlan *lk;
    FeaturesPlan *detector; // NULL for given points and for a grid
    Roster roster;
    LkTrack *followed;
    Buffer corners;
} Tracker;

bool tracker_load(void *context, Error *error) {
    TrackerSettings *settings = context;
    return (!settings->points_path ||
            points_read_file(settings->points_path, &settings->given, &(PointNotes){0}, error)) &&
           mask_load(&settings->mask, error);
}

void tracker_unload(void *context) {
    TrackerSettings *settings = context;
    buffer_free(&settings->given);
    mask_free(&settings->mask);
}

const Image *tracker_mask(const void *context) {
    const TrackerSettings *settings = context;
    return mask_image(&settings->mask);
}

static bool replenishes(const TrackerSettings *settings) {
    return settings->replenish && !settings->points_path;
}

static int first_node(int side, int spacing) {
    return min_int(spacing, side) / 2;
}

static size_t count_nodes(int side, int spacing) {
    return (size_t)divide_up(side - first_node(side, spacing), spacing);
}

static size_t most_tracks(const Tracker *tracker) {
    const TrackerSettings *settings = tracker->settings;
    if (settings->points_path)
        return settings->given.size / sizeof(Point);
    if (settings->grid == 0)
        return (size_t)min_int(settings->count, tracker->width * tracker->height);
    return count_nodes(tracker->width, settings->grid) *
           count_nodes(tracker->height, settings->grid) *
           (settings->replenish ? TRACKS_PER_NODE : 1);
}

static bool create_detector(Tracker *tracker, size_t width, size_t height, Error *error) {
    const TrackerSettings *settings = tracker->settings;
    FeaturesParams params = FEATURES_DEFAULT;
    const double widening = fmax(1, (double)settings->radius / USUAL_SPACING);
    params.count = (int)fmin(widening * widening * CORNERS_PER_TRACK * settings->count, INT_MAX);
    params.radius = min_int(settings->radius, CORNER_RADIUS);
    params.levels = 1;
    params.threshold = settings->threshold;
    // Shuns edge-like corners, along which tracks slide, as the least eigenvalue would.
    params.harris_k = 0.16f;
    params.harris_window = FEATURES_MAX_WINDOW;
    params.patch = CORNER_PATCH;
    tracker->detector = features_create(tracker->device, &params, width, height, error);
    return tracker->detector != NULL;
}

static bool set_up(Tracker *tracker, size_t width, size_t height, Error *error) {
    const TrackerSettings *settings = tracker->settings;
    const size_t capacity = most_tracks(tracker);
    const float spacing =
        settings->grid > 0 ? GRID_CLEARANCE * (float)settings->grid : (float)settings->radius;
    if (!item_mask_start(&tracker->mask, tracker->device, &settings->mask, "frame", width, height,
                         error))
        return false;
    tracker->lk = lk_create(tracker->device, &settings->params, width, height, capacity, error);
    if (!tracker->lk || !roster_create(&tracker->roster, capacity, spacing, width, height, error))
        return false;
    tracker->followed = memory_allocate(capacity, sizeof *tracker->followed, error);
    return tracker->followed && (settings->points_path || settings->grid > 0 ||
                                 create_detector(tracker, width, height, error));
}

void *tracker_create(Device *device, const void *settings, size_t width, size_t height,
                     Error *error) {
    Tracker *tracker = memory_allocate(1, sizeof *tracker, error);
    if (!tracker)
        return NULL;
    *tracker = (Tracker){
        .device = device, .settings = settings, .width = (int)width, .height = (int)height};
    if (set_up(tracker, width, height, error))
        return tracker;
    tracker_destroy(tracker);
    return NULL;
}

void tracker_destroy(void *plan) {
    Tracker *tracker = plan;
    features_destroy(tracker->detector);
    lk_destroy(tracker->lk);
    item_mask_free(&tracker->mask);
    roster_free(&tracker->roster);
    buffer_free(&tracker->corners);
    free(tracker->followed);
    free(tracker);
}

static void offer_nodes(Tracker *tracker) {
    const uint8_t *mask = tracker->mask.on_host;
    const int spacing = tracker->settings->grid;
    for (int y = first_node(tracker->height, spacing); y < tracker->height; y += spacing)
        for (int x = first_node(tracker->width, spacing); x < tracker->width; x += spacing)
            if (!mask || mask[pixel_index(x, y, tracker->width)])
                roster_offer(&tracker->roster, (Point){(float)x, (float)y});
}

// Those of the last detection, strongest first.
static bool offer_corners(Tracker *tracker, Error *error) {
    const Features *features = features_result(tracker->detector);
    uint32_t count = 0;
    device_download(tracker->device, &count, features->count, sizeof count);
    if (!device_wait(tracker->device, error))
        return false;
    if (count == 0)
        return true;
    tracker->corners.size = 0;
    Keypoint *corners = buffer_extend(&tracker->corners, count * sizeof *corners, error);
    if (!corners)
        return false;
    device_download(tracker->device, corners, features->points, count * sizeof *corners);
    if (!device_wait(tracker->device, error))
        return false;
    for (size_t i = 0; i < count; i++)
        roster_offer(&tracker->roster, (Point){corners[i].x, corners[i].y});
    return true;
}

static bool start_tracks(Tracker *tracker, Error *error) {
    const TrackerSettings *settings = tracker->settings;
    if (tracker->roster.count == tracker->roster.capacity)
        return true;
    if (tracker->detector)
        return offer_corners(tracker, error);
    if (settings->grid > 0)
        offer_nodes(tracker);
    const Point *given = (const Point *)settings->given.data;
    for (size_t i = 0; i < settings->given.size / sizeof *given; i++)
        roster_add(&tracker->roster, given[i]);
    return true;
}

bool tracker_begin(void *plan, const Item *item, StagedItem *staged, Error *error) {
    Tracker *tracker = plan;
    if (!item_mask_update(&tracker->mask, item->inputs, 2, 0, staged, error))
        return false;
    if (item->position == 0) {
        roster_clear(&tracker->roster);
        if (tracker->detector)
            features_detect(tracker->detector, &staged->frames[0], tracker->mask.on_device);
        if (!start_tracks(tracker, error))
            return false;
    }
    lk_start(tracker->lk, tracker->roster.tracks);
    return true;
}

void tracker_prepare(void *plan, int slot, const Frame *frame) {
    lk_prepare(((Tracker *)plan)->lk, slot, frame);
}

void tracker_estimate(void *plan, const StagedItem *staged) {
    const Tracker *tracker = plan;
    lk_estimate(tracker->lk, staged->slots[0], staged->slots[1], tracker->mask.on_device);
    if (tracker->detector && replenishes(tracker->settings))
        features_detect(tracker->detector, &staged->frames[1], tracker->mask.on_device);
}

// Rows for the roster's tracks from `first` on, in the state that `tracks` gives them.
static bool record(const Roster *roster, size_t first, const LkTrack *tracks, size_t frame,
                   Item *item, Error *error) {
    for (size_t i = first; i < roster->count; i++) {
        const LkTrack *before = &roster->tracks[i];
        const TrackRow row = {frame, roster->ids[i], tracks[i], {before->x, before->y}};
        if (!buffer_append(&item->records, &row, sizeof row, error))
            return false;
    }
    return true;
}

bool tracker_fetch(void *plan, Item *item, Error *error) {
    Tracker *tracker = plan;
    Roster *roster = &tracker->roster;
    const size_t frame = item->position + 1;
    if (roster->count > 0)
        device_download(tracker->device, tracker->followed, lk_tracks(tracker->lk),
                        roster->count * sizeof *tracker->followed);
    if (!device_wait(tracker->device, error) ||
        (item->position == 0 && !record(roster, 0, roster->tracks, 0, item, error)) ||
        !record(roster, 0, tracker->followed, frame, item, error))
        return false;
    roster_advance(roster, tracker->followed);
    const size_t survivors = roster->count;
    return !replenishes(tracker->settings) ||
           (start_tracks(tracker, error) &&
            record(roster, survivors, roster->tracks, frame, item, error));
}
