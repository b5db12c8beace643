// One launch or parallel loop over all levels of a pyramid: tiles are numbered level by level, and
// in reading order within each. A stage says how it cuts up a level with a TILING_FUNCTION.
#pragma once

#include "kernels/shared/portable.h"

// An area of `width` x `height`, in tiles of `columns` x `rows`.
typedef struct {
    int width, height, columns, rows;
} LevelTiling;

typedef LevelTiling (*TilingFunction)(const void *job, int level);

// It is inlined once the pointer is known, which gcc cannot be forced to do.
#ifdef __CUDACC__
#define TILING_FUNCTION PORTABLE LevelTiling
#else
#define TILING_FUNCTION static inline LevelTiling
#endif

typedef struct {
    int level, left, top;
} LevelTile;

PORTABLE int tiles_in_level(LevelTiling tiling) {
    return divide_up(tiling.width, tiling.columns) * divide_up(tiling.height, tiling.rows);
}

static inline int level_tiles_count(const void *job, TilingFunction tiling_of, int level_count) {
    int count = 0;
    for (int level = 0; level < level_count; level++)
        count += tiles_in_level(tiling_of(job, level));
    return count;
}

// `index` is under that count.
PORTABLE LevelTile level_tiles_find(const void *job, TilingFunction tiling_of, int index) {
    for (int level = 0;; level++) {
        const LevelTiling tiling = tiling_of(job, level);
        if (index < tiles_in_level(tiling)) {
            const int across = divide_up(tiling.width, tiling.columns);
            const LevelTile tile = {level, index % across * tiling.columns,
                                    index / across * tiling.rows};
            return tile;
        }
        index -= tiles_in_level(tiling);
    }
}
