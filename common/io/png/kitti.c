// KITTI's fields in 16-bit PNG. Disparity is grey: 256 d, with 0 for unknown. Flow is RGB:
// 64 u + 32768, 64 v + 32768, and whether the pixel is known.
#include "common/io/codecs.h"

#include <math.h>

enum { DISPARITY_STEPS = 256, FLOW_STEPS = 64, FLOW_ZERO = 32768 };

bool kitti_decode(const Raster *raster, const uint8_t *bytes, Image *field, Error *error) {
    const bool is_flow = raster->channels == 3;
    if (!image_reshape(field, raster->width, raster->height, is_flow ? 2 : 1, SAMPLE_F32, error))
        return false;
    float *value = field->data;
    for (size_t y = 0; y < raster->height; y++) {
        const uint16_t *row = (const uint16_t *)raster_pixel(raster, bytes, 0, y);
        for (ptrdiff_t x = 0; x < (ptrdiff_t)raster->width; x++) {
            const uint16_t *codes = row + x * (raster->pixel_step / 2);
            if (!is_flow)
                *value++ = codes[0] ? (float)codes[0] / DISPARITY_STEPS : INFINITY;
            for (size_t axis = 0; is_flow && axis < 2; axis++)
                *value++ = codes[2] ? (float)(codes[axis] - FLOW_ZERO) / FLOW_STEPS : INFINITY;
        }
    }
    return true;
}

// Rounds to the nearest code; false where there is none.
static bool to_code(double value, uint16_t *code) {
    const double raised = value + 0.5;
    const bool fits = raised >= 0 && raised < UINT16_MAX + 1;
    *code = fits ? (uint16_t)raised : 0;
    return fits;
}

static bool code_disparity(const Image *field, uint16_t *codes, Error *error) {
    const float *values = field->data;
    for (size_t i = 0; i < field->width * field->height; i++) {
        codes[i] = 0;
        if (!isfinite(values[i]))
            continue;
        if (!to_code((double)values[i] * DISPARITY_STEPS, &codes[i]))
            return error_set(error,
                             "disparity %g at (%zu, %zu) is outside KITTI PNG's range of 0 to "
                             "255.996; use pfm, tiff or npy",
                             values[i], i % field->width, i / field->width);
        if (codes[i] == 0)
            codes[i] = 1;
    }
    return true;
}

static bool code_flow(const Image *field, uint16_t *codes, Error *error) {
    const float *values = field->data;
    for (size_t i = 0; i < field->width * field->height; i++, codes += 3, values += 2) {
        codes[0] = codes[1] = 0;
        codes[2] = isfinite(values[0]) && isfinite(values[1]);
        if (codes[2] && !(to_code((double)values[0] * FLOW_STEPS + FLOW_ZERO, &codes[0]) &&
                          to_code((double)values[1] * FLOW_STEPS + FLOW_ZERO, &codes[1])))
            return error_set(error,
                             "flow (%g, %g) at (%zu, %zu) is outside KITTI PNG's range of -512 to "
                             "511.98; use flo or npy",
                             values[0], values[1], i % field->width, i / field->width);
    }
    return true;
}

bool kitti_encode(const Image *field, Buffer *out, Error *error) {
    const bool is_flow = field->channels == 2;
    Image picture = {0};
    const bool done =
        image_reshape(&picture, field->width, field->height, is_flow ? 3 : 1, SAMPLE_U16, error) &&
        (is_flow ? code_flow : code_disparity)(field, picture.data, error) &&
        png_encode(&picture, out, error);
    image_free(&picture);
    return done;
}
