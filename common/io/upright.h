// The eight orientations of EXIF and TIFF.
#pragma once

#include "common/base/image.h"

// Turns a picture that is stored in `orientation`, from 1 to 8, upright.
bool upright_turn(Image *picture, int orientation, Error *error) MUST_CHECK;
