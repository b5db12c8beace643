// The search of the grid for a stronger corner nearby, for both back ends.
#pragma once

#include "kernels/features/ranking_math.h"

#if defined(__AVX2__) && !defined(__CUDACC__)
#include <immintrin.h>

// A bit for each of four keys that suppresses `key`. The low words of two keys differ by (dx, dy).
PORTABLE unsigned four_suppress(const CornerKey *others, CornerKey key, int radius) {
    const __m256i own = _mm256_set1_epi64x((int64_t)key), sign = _mm256_set1_epi64x(INT64_MIN);
    const __m256i four = _mm256_loadu_si256((const __m256i *)others);
    const __m256i stronger = _mm256_cmpgt_epi64(four ^ sign, own ^ sign);
    const __m256i offsets = _mm256_slli_epi64(_mm256_sub_epi16(four, own), 32);
    const __m256i near =
        _mm256_cmpgt_epi32(_mm256_set1_epi32(radius * radius), _mm256_madd_epi16(offsets, offsets));
    return (unsigned)_mm256_movemask_pd(_mm256_castsi256_pd(stronger & near));
}

// Most cells take one turn, so the loop's end is predicted.
PORTABLE bool any_suppresses(const CornerKey *others, int count, CornerKey key, int radius) {
    uint64_t found = 0;
    int i = 0;
    do {
        found |= (uint64_t)(four_suppress(others + i, key, radius) |
                            four_suppress(others + i + 4, key, radius) << 4)
                 << i;
        i += 8;
    } while (i < count);
    return (found & (count < 64 ? ((uint64_t)1 << count) - 1 : UINT64_MAX)) != 0;
}
#else
PORTABLE bool any_suppresses(const CornerKey *others, int count, CornerKey key, int radius) {
    bool suppressed = false;
    for (int i = 0; i < count; i++) {
        const int dx = corner_x(others[i]) - corner_x(key);
        const int dy = corner_y(others[i]) - corner_y(key);
        suppressed |= (others[i] > key) & (dx * dx + dy * dy < radius * radius);
    }
    return suppressed;
}
#endif

PORTABLE bool cell_suppresses(const CornerGrid *grid, int column, int row, CornerKey key,
                              int radius) {
    const size_t cell = pixel_index(column, row, grid->columns);
    return any_suppresses(grid->keys + cell * CELL_CAPACITY, grid->counts[cell], key, radius);
}

// Whether no stronger corner is nearer than `radius`. Its own cell is the likeliest to hold one.
PORTABLE bool corner_survives(const CornerGrid *grid, CornerKey key, int radius) {
    const int x = corner_x(key), y = corner_y(key), reach = radius - 1;
    const int own_column = x / CELL_SIDE, own_row = y / CELL_SIDE;
    if (cell_suppresses(grid, own_column, own_row, key, radius))
        return false;
    const int left = max_int(x - reach, 0) / CELL_SIDE, top = max_int(y - reach, 0) / CELL_SIDE;
    const int right = min_int((x + reach) / CELL_SIDE, grid->columns - 1);
    const int bottom = min_int((y + reach) / CELL_SIDE, grid->rows - 1);
    for (int row = top; row <= bottom; row++)
        for (int column = left; column <= right; column++)
            if ((column != own_column || row != own_row) &&
                cell_suppresses(grid, column, row, key, radius))
                return false;
    return true;
}
