#include "tools/depth/triangulate.h"

#include "common/io/encode.h"
#include "common/io/ply.h"

#include <math.h>
#include <stdio.h>

const char *unit_name(Unit unit) {
    return unit == UNIT_METRES ? "metres" : "millimetres";
}

// Infinite where the disparity is unknown, or puts the point too far or behind the cameras.
static float depth_of(const Geometry *geometry, float disparity, Unit unit) {
    const Calibration *camera = &geometry->camera;
    const double parallax = disparity + camera->doffs;
    if (!isfinite(disparity) || parallax <= 0)
        return INFINITY;
    const double metres = camera->baseline * camera->focal_x / parallax;
    return metres > geometry->max_depth ? INFINITY
                                        : (float)(unit == UNIT_METRES ? metres : 1000 * metres);
}

static bool to_millimetres(const Geometry *geometry, const Image *disparity, uint16_t *samples,
                           Error *error) {
    for (size_t i = 0; i < image_sample_count(disparity); i++) {
        const float depth = rintf(depth_of(geometry, image_sample(disparity, i), UNIT_MILLIMETRES));
        if (isfinite(depth) && depth > UINT16_MAX)
            return error_set(error,
                             "the depth of %.1f m at (%zu, %zu) is beyond PNG's 65.535 m; use pfm, "
                             "tiff or npy, or --max-depth 65",
                             depth / 1000, i % disparity->width, i / disparity->width);
        samples[i] = isfinite(depth) ? (uint16_t)fmaxf(depth, 1) : 0;
    }
    return true;
}

bool triangulate_map(const Geometry *geometry, const Image *disparity, Format format, Buffer *out,
                     Error *error) {
    Image map = {0};
    bool ok = image_reshape(&map, disparity->width, disparity->height, 1,
                            format == FORMAT_PNG ? SAMPLE_U16 : SAMPLE_F32, error);
    if (ok && format == FORMAT_PNG) {
        ok = to_millimetres(geometry, disparity, map.data, error) &&
             encode_picture(&map, format, out, error);
    } else if (ok) {
        for (size_t i = 0; i < image_sample_count(&map); i++)
            ((float *)map.data)[i] = depth_of(geometry, image_sample(disparity, i), geometry->unit);
        ok = encode_picture(&map, format, out, error);
    }
    image_free(&map);
    return ok;
}

static void colour_of(const Image *picture, GreyRange range, size_t pixel, uint8_t colour[3]) {
    for (size_t channel = 0; channel < 3; channel++) {
        const size_t index = pixel * picture->channels + channel % picture->channels;
        colour[channel] = (uint8_t)lrintf(grey_range_level(range, image_datum(picture, index)));
    }
}

bool triangulate_cloud(const Geometry *geometry, const Image *disparity, const Image *picture,
                       Buffer *out, Error *error) {
    const Calibration *camera = &geometry->camera;
    const double centre_x =
        isnan(camera->centre_x) ? (double)(disparity->width - 1) / 2 : camera->centre_x;
    const double centre_y =
        isnan(camera->centre_y) ? (double)(disparity->height - 1) / 2 : camera->centre_y;
    size_t count = 0;
    for (size_t i = 0; i < image_sample_count(disparity); i++)
        count += isfinite(depth_of(geometry, image_sample(disparity, i), geometry->unit)) != 0;
    char comment[96];
    (void)snprintf(comment, sizeof comment, "%s from the left camera: x right, y down, z forward",
                   unit_name(geometry->unit));
    uint8_t *at = ply_begin(count, picture != NULL, comment, out, error);
    if (!at)
        return false;

    const GreyRange range = picture ? grey_range_of(picture, NULL) : (GreyRange){0};
    for (size_t y = 0, i = 0; y < disparity->height; y++) {
        for (size_t x = 0; x < disparity->width; x++, i++) {
            const float z = depth_of(geometry, image_sample(disparity, i), geometry->unit);
            if (!isfinite(z))
                continue;
            const float position[] = {(float)(((double)x - centre_x) * z / camera->focal_x),
                                      (float)(((double)y - centre_y) * z / camera->focal_y), z};
            uint8_t colour[3];
            if (picture)
                colour_of(picture, range, i, colour);
            at = ply_put(at, position, picture ? colour : NULL);
        }
    }
    return true;
}
