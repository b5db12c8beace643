#include "tools/viz/colour.h"

#include <math.h>

enum { RED, GREEN, BLUE, GAMUT_HALVINGS = 12 };

// Each run moves one channel up or down, and so leads to the next primary or secondary colour.
static void build_wheel(Colour *wheel) {
    static const struct {
        int steps, channel;
    } runs[] = {{15, GREEN}, {6, RED}, {4, BLUE}, {11, GREEN}, {13, RED}, {6, BLUE}};
    Colour corner = {{255, 0, 0}};
    for (size_t run = 0; run < COUNT_OF(runs); run++) {
        const int channel = runs[run].channel;
        for (int step = 0; step < runs[run].steps; step++, wheel++) {
            const int moved = 255 * step / runs[run].steps;
            *wheel = corner;
            wheel->rgb[channel] = (uint8_t)(corner.rgb[channel] ? 255 - moved : moved);
        }
        corner.rgb[channel] ^= 255;
    }
}

// Returns whether sRGB can show the colour. The matrices are the definition of Oklab.
static bool oklab_to_linear(double lightness, double chroma, double degrees, double rgb[3]) {
    static const double to_cones[3][2] = {{0.3963377774, 0.2158037573},
                                          {-0.1055613458, -0.0638541728},
                                          {-0.0894841775, -1.2914855480}};
    static const double to_rgb[3][3] = {{4.0767416621, -3.3077115913, 0.2309699292},
                                        {-1.2684380046, 2.6097574011, -0.3413193965},
                                        {-0.0041960863, -0.7034186147, 1.7076147010}};
    const double a = chroma * cos(degrees * M_PI / 180), b = chroma * sin(degrees * M_PI / 180);
    double cones[3];
    for (int i = 0; i < 3; i++) {
        const double root = lightness + to_cones[i][0] * a + to_cones[i][1] * b;
        cones[i] = root * root * root;
    }
    bool shown = true;
    for (int i = 0; i < 3; i++) {
        rgb[i] = to_rgb[i][0] * cones[0] + to_rgb[i][1] * cones[1] + to_rgb[i][2] * cones[2];
        shown &= rgb[i] >= 0 && rgb[i] <= 1;
    }
    return shown;
}

// Gives up chroma, never lightness or hue, where sRGB lacks the colour.
static Colour from_oklab(double lightness, double chroma, double degrees) {
    double rgb[3];
    if (!oklab_to_linear(lightness, chroma, degrees, rgb)) {
        double shown = 0;
        for (int i = 0; i < GAMUT_HALVINGS; i++) {
            chroma /= 2;
            shown += oklab_to_linear(lightness, shown + chroma, degrees, rgb) ? chroma : 0;
        }
        oklab_to_linear(lightness, shown, degrees, rgb);
    }
    Colour colour;
    for (int i = 0; i < 3; i++) {
        const double coded =
            rgb[i] <= 0.0031308 ? 12.92 * rgb[i] : 1.055 * pow(rgb[i], 1 / 2.4) - 0.055;
        colour.rgb[i] = (uint8_t)lround(255 * coded);
    }
    return colour;
}

// Half a turn of a helix: blue, violet, red, orange, yellow.
static void build_ramp(Colour *ramp) {
    for (int i = 0; i < RAMP_COLOURS; i++) {
        const double along = i / (RAMP_COLOURS - 1.0);
        ramp[i] =
            from_oklab(0.32 + 0.64 * along, 0.11 + 0.06 * sin(M_PI * along), 255 + 215 * along);
    }
}

static void build_marks(Colour *marks) {
    const double first_hue = 145, golden_angle = 137.508;
    for (int i = 0; i < MARK_COLOURS; i++)
        marks[i] = from_oklab(i % 2 ? 0.72 : 0.82, 0.22, first_hue + golden_angle * i);
}

// Lightness alone gives the order, and blue against orange survives all common colour blindness.
static void build_errors(Colour *errors) {
    const int blues = 5;
    for (int i = 0; i < ERROR_COLOURS; i++)
        errors[i] = i < blues ? from_oklab(0.30 + 0.07 * i, 0.12, 268 - 8 * i)
                              : from_oklab(0.69 + 0.07 * (i - blues), 0.18, 42 + 19 * (i - blues));
}

void palette_build(Palette *palette) {
    build_wheel(palette->wheel);
    build_ramp(palette->ramp);
    build_marks(palette->marks);
    build_errors(palette->errors);
}
