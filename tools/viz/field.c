#include "tools/viz/field.h"

#include <math.h>

enum { RUN = 256 }; // pixels whose polar form is worked out together, in vector registers

// How far a colour of the wheel is below white, and how that changes towards the next colour. The
// fourth channel only fills a vector register.
typedef struct {
    float depth[4], slope[4];
} Sector;

static const float RIM_SHADE = 0.75F; // of flow longer than the scale

// The share of a full turn from the x axis to (u, v), within 2e-6; atan2f() would take most of the
// drawing time. The series converges fast, as it gets half of an angle of at most 45 degrees.
static inline float turn_of(float u, float v, float length) {
    const float across = fabsf(u), down = fabsf(v);
    const float longer = across > down ? across : down, shorter = across > down ? down : across;
    const float t = shorter / (longer + length), t2 = t * t;
    const float half =
        t * (1 - t2 * (1 / 3.0F - t2 * (1 / 5.0F - t2 * (1 / 7.0F - t2 * (1 / 9.0F)))));
    float turn = half * (float)M_1_PI;
    turn = down > across ? 0.25F - turn : turn;
    turn = u < 0 ? 0.5F - turn : turn;
    turn = v < 0 ? 1 - turn : turn;
    const bool has_direction = (length > 0) & (length < INFINITY);
    return has_direction ? turn : 0;
}

static void draw_flow_run(const float *restrict flow, size_t count, float most,
                          const Sector *sectors, uint8_t *restrict rgb) {
    float places[RUN], gains[RUN], bases[RUN];
    for (size_t i = 0; i < count; i++) {
        const float u = flow[2 * i], v = flow[2 * i + 1], length = sqrtf(u * u + v * v);
        const float radius = length / most, rim_gain = length < INFINITY ? RIM_SHADE : 0;
        places[i] = turn_of(u, v, length) * (WHEEL_COLOURS - 1);
        gains[i] = radius <= 1 ? radius : rim_gain;
        bases[i] = radius <= 1 ? 255 : 255 * rim_gain;
    }
    int levels[RUN][4];
    for (size_t i = 0; i < count; i++) {
        const int below = (int)places[i];
        const Sector sector = sectors[below];
        const float blend = places[i] - (float)below;
        for (size_t channel = 0; channel < 4; channel++)
            levels[i][channel] = (int)(bases[i] - gains[i] * (sector.depth[channel] +
                                                              blend * sector.slope[channel]));
    }
    for (size_t i = 0; i < count; i++)
        for (size_t channel = 0; channel < 3; channel++)
            rgb[3 * i + channel] = (uint8_t)levels[i][channel];
}

static void draw_flow(const float *flow, size_t count, float most, const Colour *wheel,
                      uint8_t *rgb) {
    Sector sectors[WHEEL_COLOURS] = {0};
    for (size_t i = 0; i < WHEEL_COLOURS; i++) {
        for (size_t channel = 0; channel < 3; channel++) {
            const int from = wheel[i].rgb[channel],
                      to = wheel[(i + 1) % WHEEL_COLOURS].rgb[channel];
            sectors[i].depth[channel] = (float)(255 - from);
            sectors[i].slope[channel] = (float)(from - to);
        }
    }
    for (size_t i = 0; i < count; i += RUN)
        draw_flow_run(flow + 2 * i, count - i < RUN ? count - i : RUN, most, sectors, rgb + 3 * i);
}

static void draw_disparity(const float *values, size_t count, Scale scale, const Colour *ramp,
                           Colour *pixels) {
    const float last = RAMP_COLOURS - 1, gain = last / (scale.most - scale.least);
    for (size_t i = 0; i < count; i++) {
        const float place = (values[i] - scale.least) * gain + 0.5F;
        const int index = place > 0 ? (int)(place < last ? place : last) : 0;
        pixels[i] = isfinite(values[i]) ? ramp[index] : (Colour){{0, 0, 0}};
    }
}

void field_draw(const Image *field, Scale scale, const Palette *palette, const Image *picture) {
    const size_t count = field->width * field->height;
    if (field->channels == 1)
        draw_disparity(field->data, count, scale, palette->ramp, picture->data);
    else
        draw_flow(field->data, count, scale.most, palette->wheel, picture->data);
}
