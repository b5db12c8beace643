// The pixels that are scored: what -m keeps and --exclude does not mark.
#pragma once

#include "common/io/text/points.h"
#include "tools/eval/pairing.h"

typedef enum { KEEP_NONZERO, KEEP_WHITE, KEEP_ZERO } MaskKeeps;

// One picture for all items, a folder with one named like each truth, or a template.
typedef struct {
    const char *path; // NULL for no mask
    MaskKeeps keeps;
    Image common;
    StemIndex folder;
} RegionMask;

// Set each mask's `path` and `keeps`, and zero the rest.
typedef struct {
    RegionMask masks[2];
} Region;

// Whether an option's path stands for another file for each item. A path that exists never does.
bool path_is_template(const char *path);

bool region_open(Region *region, Error *error) MUST_CHECK;
void region_close(Region *region);

// Gives the empty `kept` a byte for each pixel, 0 where it is left out. It stays empty where there
// is no mask. Masks must have the size of `truth`, unless that is NULL. For any thread.
bool region_read(const Region *region, const NameParts *item, const Image *truth, Image *kept,
                 Error *error) MUST_CHECK;

// The index of the pixel under a point. Fails for one outside, which belongs to another picture.
bool nearest_pixel(const Image *image, Point point, size_t *pixel, Error *error) MUST_CHECK;
