#include "tools/features/extractor.h"

#include "common/base/memory.h"
#include "common/cli/report.h"
#include "common/io/text/points.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
    Device *device;
    FeaturesPlan *features;
    ItemMask mask;
    size_t descriptor_size;
} Extractor;

static bool load_points(ExtractorSettings *settings, Error *error) {
    Buffer positions = {0}, poses = {0};
    PointNotes notes = {.poses = &poses};
    bool sound = points_read_file(settings->points_path, &positions, &notes, error);
    settings->has_angles = notes.has_angle;
    for (size_t i = 0; sound && i < positions.size / sizeof(Point); i++) {
        const Point at = ((const Point *)positions.data)[i];
        const PointPose pose = poses.size > 0 ? ((const PointPose *)poses.data)[i] : (PointPose){0};
        const Keypoint point = {.x = at.x,
                                .y = at.y,
                                .size = pose.size > 0 ? pose.size : (float)settings->params.patch,
                                .angle = pose.angle,
                                .response = pose.response};
        sound = buffer_append(&settings->points, &point, sizeof point, error);
    }
    buffer_free(&positions);
    buffer_free(&poses);
    return sound;
}

bool extractor_load(void *context, Error *error) {
    ExtractorSettings *settings = context;
    return mask_load(&settings->mask, error) &&
           (!settings->points_path || load_points(settings, error));
}

void extractor_unload(void *context) {
    ExtractorSettings *settings = context;
    mask_free(&settings->mask);
    buffer_free(&settings->points);
}

const Image *extractor_mask(const void *context) {
    const ExtractorSettings *settings = context;
    return mask_image(&settings->mask);
}

static FeaturesPlan *plan_features(Device *device, const ExtractorSettings *settings, size_t width,
                                   size_t height, Error *error) {
    FeaturesParams params = settings->params;
    params.descriptor = settings->descriptor;
    if (!settings->points_path)
        return features_create(device, &params, width, height, error);
    const Keypoint *points = (const Keypoint *)settings->points.data;
    const size_t count = settings->points.size / sizeof *points;
    static atomic_size_t warned_size; // so that the workers warn once between them
    size_t outside = 0;
    for (size_t i = 0; i < count; i++)
        outside += points[i].x < -0.5f || points[i].x > (float)width - 0.5f ||
                   points[i].y < -0.5f || points[i].y > (float)height - 0.5f;
    if (outside > 0 && atomic_exchange(&warned_size, width * height) != width * height)
        report_warning("%zu of the %zu given points lie outside a %zux%zu image, and are described "
                       "at its edge",
                       outside, count, width, height);
    return features_create_for_points(device, &params, width, height, points, count,
                                      settings->has_angles, error);
}

void *extractor_create(Device *device, const void *context, size_t width, size_t height,
                       Error *error) {
    const ExtractorSettings *settings = context;
    Extractor *extractor = memory_allocate(1, sizeof *extractor, error);
    if (!extractor)
        return NULL;
    extractor->device = device;
    extractor->descriptor_size = features_descriptor_size(settings->descriptor);
    if (item_mask_start(&extractor->mask, device, &settings->mask, "image", width, height, error))
        extractor->features = plan_features(device, settings, width, height, error);
    if (extractor->features)
        return extractor;
    extractor_destroy(extractor);
    return NULL;
}

void extractor_destroy(void *context) {
    Extractor *extractor = context;
    features_destroy(extractor->features);
    item_mask_free(&extractor->mask);
    free(extractor);
}

bool extractor_begin(void *context, const Item *item, StagedItem *staged, Error *error) {
    Extractor *extractor = context;
    return item_mask_update(&extractor->mask, item->inputs, 1, 0, staged, error);
}

void extractor_estimate(void *context, const StagedItem *staged) {
    const Extractor *extractor = context;
    features_detect(extractor->features, &staged->frames[0], extractor->mask.on_device);
}

// The records are all points, and then all descriptors.
bool extractor_fetch(void *context, Item *item, Error *error) {
    const Extractor *extractor = context;
    const Features *features = features_result(extractor->features);
    uint32_t count = 0;
    device_download(extractor->device, &count, features->count, sizeof count);
    if (!device_wait(extractor->device, error))
        return false;
    if (count == 0)
        return true;
    const size_t point_bytes = count * sizeof(Keypoint);
    const size_t descriptor_bytes = count * extractor->descriptor_size;
    uint8_t *records = buffer_extend(&item->records, point_bytes + descriptor_bytes, error);
    if (!records)
        return false;
    device_download(extractor->device, records, features->points, point_bytes);
    if (descriptor_bytes > 0)
        device_download(extractor->device, records + point_bytes, features->descriptors,
                        descriptor_bytes);
    return device_wait(extractor->device, error);
}

Extraction extractor_result(const ExtractorSettings *settings, const Item *item) {
    const size_t count =
        item->records.size / (sizeof(Keypoint) + features_descriptor_size(settings->descriptor));
    const Keypoint *points = (const Keypoint *)item->records.data;
    return (Extraction){points, count > 0 ? (const uint8_t *)(points + count) : NULL, count,
                        settings->descriptor};
}
