// One launch over all levels of a pyramid: the blocks are numbered through the tiles of each
// level, coarsest first, as those have the longest filters.
#pragma once

#include "kernels/shared/portable.h"

// `Tiles` gives a tile's COLUMNS and ROWS, and width(job, level), the width to cover.
template <typename Tiles, typename Job>
PORTABLE int tiles_across(const Job &job, int level) {
    return divide_up(Tiles::width(job, level), Tiles::COLUMNS);
}

template <typename Tiles, typename Job>
PORTABLE int tiles_in_level(const Job &job, int level) {
    return tiles_across<Tiles>(job, level) * divide_up(job.levels[level].height, Tiles::ROWS);
}

template <typename Tiles, typename Job>
unsigned tiles_in_pyramid(const Job &job) {
    unsigned count = 0;
    for (int level = 0; level < job.level_count; level++)
        count += tiles_in_level<Tiles>(job, level);
    return count;
}

struct LevelTile {
    int level, left, top;
};

template <typename Tiles, typename Job>
__device__ __forceinline__ LevelTile this_block_tile(const Job &job) {
    // Counting from the end finds the finest level, which most blocks have, at the first try.
    int level = 0, tile = static_cast<int>(gridDim.x - 1 - blockIdx.x);
    for (; tile >= tiles_in_level<Tiles>(job, level); level++)
        tile -= tiles_in_level<Tiles>(job, level);
    const int across = tiles_across<Tiles>(job, level);
    return {level, tile % across * Tiles::COLUMNS, tile / across * Tiles::ROWS};
}
