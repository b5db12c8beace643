// The little of EXIF and MPF metadata that decides what a picture shows. Both are TIFF directories.
#pragma once

#include "common/base/compiler.h"

// 1 to 8. Data that is damaged or names no valid orientation gives 1: upright.
int exif_orientation(const uint8_t *tiff, size_t size);

// The span of the further pictures that an MPF index lists, counted from `tiff`; false if none.
bool exif_find_appended(const uint8_t *tiff, size_t size, uint64_t *start, uint64_t *end);
