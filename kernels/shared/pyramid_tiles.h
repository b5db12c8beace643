// One launch or parallel loop over all levels of a pyramid: tiles are numbered level by level.
#pragma once

#include "kernels/shared/pyramid.h"

typedef struct {
    int level, left, top;
} PyramidTile;

PORTABLE int tiles_in_plane(const PyramidLevel *level, int columns, int rows) {
    return divide_up(level->width, columns) * divide_up(level->height, rows);
}

static inline int pyramid_count_tiles(const Pyramid *pyramid, int columns, int rows) {
    int count = 0;
    for (int k = 0; k < pyramid->level_count; k++)
        count += tiles_in_plane(&pyramid->levels[k], columns, rows);
    return count;
}

PORTABLE PyramidTile pyramid_find_tile(const Pyramid *pyramid, int columns, int rows, int index) {
    int k = 0;
    for (; index >= tiles_in_plane(&pyramid->levels[k], columns, rows); k++)
        index -= tiles_in_plane(&pyramid->levels[k], columns, rows);
    const int across = divide_up(pyramid->levels[k].width, columns);
    const PyramidTile tile = {k, index % across * columns, index / across * rows};
    return tile;
}
