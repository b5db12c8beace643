// The colours of cv-viz. Its own are laid out in Oklab (Ottosson 2020), where equal steps look
// equal.
#pragma once

#include "common/base/compiler.h"

enum { WHEEL_COLOURS = 55, RAMP_COLOURS = 1024, MARK_COLOURS = 61, ERROR_COLOURS = 9 };

typedef struct {
    uint8_t rgb[3];
} Colour;

typedef struct {
    Colour wheel[WHEEL_COLOURS];  // Middlebury's (Baker et al. 2011), from red by way of yellow
    Colour ramp[RAMP_COLOURS];    // lightness rises evenly, from a blue well clear of black
    Colour marks[MARK_COLOURS];   // bright, with neighbours far apart in hue
    Colour errors[ERROR_COLOURS]; // ever lighter: five blues, then orange to yellow
} Palette;

void palette_build(Palette *palette);
