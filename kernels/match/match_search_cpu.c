// One pass over all pairs serves both directions. A worker takes a band of rows (of a) through
// each tile of columns (of b), a few rows at a time.
#include "kernels/match/match_stages.h"

#include <string.h>

#ifdef __AVX2__
#include <immintrin.h>
#endif

enum {
    BAND = 64,
    ROWS = 4,         // share each load of a column
    WIDEST = 128,     // values that a descriptor unpacks to
    BYTE_PLANES = 32, // nibbles whose distances add up within a byte
};

// Bits are unpacked to nibbles, and bytes widened.
typedef struct {
    int16_t values[BAND][WIDEST];
    int norms[BAND];
    uint8_t nibble_distances[16][16];
} Band;

typedef int Distances[ROWS][MATCH_TILE];

static int unpack(MatchKind kind, const uint8_t *restrict bytes, int16_t *restrict values) {
    int norm = 0;
    if (kind == MATCH_128_BYTES) {
        for (int i = 0; i < WIDEST; i++) {
            values[i] = bytes[i];
            norm += bytes[i] * bytes[i];
        }
        return norm;
    }
    for (int i = 0; i < (int)kind; i++) {
        values[2 * i] = bytes[i] & 15;
        values[2 * i + 1] = bytes[i] >> 4;
    }
    return norm;
}

// Past the end of a set its last descriptor repeats, to fill a band or a tile.
static const uint8_t *descriptor_at(const MatchSearchJob *job, MatchSet set, int index) {
    return set.bytes + pixel_index(0, min_int(index, set.count - 1), (int)job->kind);
}

static uint8_t *tile_at(const MatchSearchJob *job, int first) {
    return job->unpacked + pixel_index(0, first, 2 * (int)job->kind);
}

// A tile of bits becomes a plane of bytes for each nibble, and one of bytes a row for each column.
static void unpack_tiles(const void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const MatchSearchJob *job = context;
    for (int column = (int)begin; column < (int)end; column++) {
        int16_t values[WIDEST];
        job->norms[column] = unpack(job->kind, descriptor_at(job, job->b, column), values);
        if (job->kind == MATCH_128_BYTES) {
            memcpy(tile_at(job, column), values, sizeof values);
        } else {
            uint8_t *planes = tile_at(job, column - column % MATCH_TILE) + column % MATCH_TILE;
            for (int plane = 0; plane < 2 * (int)job->kind; plane++)
                planes[plane * MATCH_TILE] = (uint8_t)values[plane];
        }
        for (int part = 0; part < job->backward.parts && column < job->b.count; part++)
            job->backward.entries[pixel_index(column, part, job->b.count)] = nearest_none();
    }
}

static inline uint8_t nibble_weight(uint8_t nibble) {
    const uint8_t pairs = (uint8_t)(nibble - (nibble >> 1 & 5));
    return (uint8_t)((pairs & 3) + (pairs >> 2));
}

// The distances from a row to a tile over BYTE_PLANES nibbles.
static void count_planes(const Band *band, const int16_t *nibbles, const uint8_t *restrict planes,
                         uint8_t *restrict counts) {
#ifdef __AVX2__
    // The row's nibble picks a table, in which one shuffle looks up 32 columns.
    enum { VECTORS = MATCH_TILE / sizeof(__m256i) };
    __m256i sums[VECTORS] = {0};
#pragma GCC unroll 4
    for (int plane = 0; plane < BYTE_PLANES; plane++) {
        const __m256i table = _mm256_broadcastsi128_si256(
            _mm_loadu_si128((const __m128i *)band->nibble_distances[nibbles[plane]]));
        const __m256i *columns = (const __m256i *)planes + plane * VECTORS;
        for (int i = 0; i < VECTORS; i++)
            sums[i] = _mm256_add_epi8(sums[i], _mm256_shuffle_epi8(table, columns[i]));
    }
    for (int i = 0; i < VECTORS; i++)
        _mm256_storeu_si256((__m256i *)counts + i, sums[i]);
#else
    (void)band;
    memset(counts, 0, MATCH_TILE);
    for (int plane = 0; plane < BYTE_PLANES; plane++)
        for (int i = 0; i < MATCH_TILE; i++)
            counts[i] += nibble_weight(planes[plane * MATCH_TILE + i] ^ (uint8_t)nibbles[plane]);
#endif
}

static void measure_hamming(const MatchSearchJob *job, const Band *band, int row, int first,
                            int *restrict distances) {
    const int16_t *nibbles = band->values[row];
    const uint8_t *planes = tile_at(job, first);
    for (int half = 0; half < (job->kind == MATCH_512_BITS ? 2 : 1); half++) {
        uint8_t counts[2][MATCH_TILE];
        for (int i = 0; i < 2; i++, nibbles += BYTE_PLANES, planes += BYTE_PLANES * MATCH_TILE)
            count_planes(band, nibbles, planes, counts[i]);
        for (int i = 0; i < MATCH_TILE; i++)
            distances[i] = (half ? distances[i] : 0) + counts[0][i] + counts[1][i];
    }
}

static void measure_l2(const MatchSearchJob *job, const Band *band, int row, int first,
                       Distances distances) {
    const int16_t *column = (const int16_t *)tile_at(job, first);
    for (int i = 0; i < MATCH_TILE; i++, column += WIDEST) {
        int products[ROWS] = {0};
        for (int k = 0; k < WIDEST; k++)
            for (int r = 0; r < ROWS; r++)
                products[r] += band->values[row + r][k] * column[k];
        for (int r = 0; r < ROWS; r++)
            distances[r][i] = band->norms[row + r] + job->norms[first + i] - 2 * products[r];
    }
}

// The least key above `floor`.
static int least_key(const int *distances, int count, int floor) {
    int least = INT32_MAX;
    for (int i = 0; i < count; i++) {
        const int key = distances[i] << MATCH_INDEX_BITS | i;
        least = min_int(least, key > floor ? key : INT32_MAX);
    }
    return least;
}

// Few tiles hold one of a row's two nearest, so most get only this first look.
static void note_row(const int *restrict distances, int first, int count, int row, Nearest *nearest,
                     int *restrict column_keys) {
    int least_distance = MATCH_FAR;
    for (int i = 0; i < MATCH_TILE; i++) {
        least_distance = min_int(least_distance, distances[i]);
        column_keys[i] = min_int(column_keys[i], distances[i] << MATCH_INDEX_BITS | row);
    }
    if (least_distance >= nearest->next_distance)
        return;
    const int least = least_key(distances, count, -1);
    *nearest =
        nearest_merge(*nearest, nearest_of_keys(least, least_key(distances, count, least), first));
}

static void search_tile(const MatchSearchJob *job, const Band *band, int top, int rows, int first,
                        size_t worker) {
    const int count = min_int(MATCH_TILE, job->b.count - first);
    _Alignas(64) int column_keys[MATCH_TILE];
    _Alignas(64) Distances distances;
    for (int i = 0; i < MATCH_TILE; i++)
        column_keys[i] = INT32_MAX;
    for (int row = 0; row < rows; row++) {
        if (job->kind != MATCH_128_BYTES)
            measure_hamming(job, band, row, first, distances[row % ROWS]);
        else if (row % ROWS == 0)
            measure_l2(job, band, row, first, distances);
        note_row(distances[row % ROWS], first, count, row, &job->forward.entries[top + row],
                 column_keys);
    }
    if (job->backward.parts == 0)
        return;
    Nearest *backward = job->backward.entries + pixel_index(first, (int)worker, job->b.count);
    for (int i = 0; i < count; i++)
        backward[i] = nearest_merge(backward[i], nearest_of_keys(column_keys[i], INT32_MAX, top));
}

static void search_band(const void *context, size_t begin, size_t end, size_t worker) {
    const MatchSearchJob *job = context;
    const int top = (int)begin, rows = (int)(end - begin);
    _Alignas(64) Band band;
    for (int i = 0; i < 16 * 16; i++)
        band.nibble_distances[i / 16][i % 16] = nibble_weight((uint8_t)(i / 16 ^ i % 16));
    for (int row = 0; row < BAND; row++)
        band.norms[row] =
            unpack(job->kind, descriptor_at(job, job->a, top + row), band.values[row]);
    for (int row = 0; row < rows; row++)
        job->forward.entries[top + row] = nearest_none();
    for (int first = 0; first < job->b.count; first += MATCH_TILE)
        search_tile(job, &band, top, rows, first, worker);
}

void CPU_STAGE(match_search)(Device *device, const MatchSearchJob *job) {
    thread_pool_run(device->pool, (size_t)round_up(job->b.count, MATCH_TILE), MATCH_TILE,
                    unpack_tiles, job);
    thread_pool_run(device->pool, (size_t)job->a.count, BAND, search_band, job);
}
