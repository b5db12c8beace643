// Both metrics are |row| + |column| - 2 row . column, so the search is a matrix product that keeps
// two minima a row. A block takes 128 rows through one part of the columns, a tile at a time in
// shared memory; each warp has 32 of the rows in registers. The backward search is the same with
// the sets swapped (blockIdx.z), which costs less than minima across lanes and blocks would.
#include "kernels/match/match_stages.h"
#include "kernels/match/products.cuh"

namespace {

constexpr int THREADS = 128;
constexpr int LANE_ROWS = 4, ROW_STEP = PRODUCT_ROWS / 2;
static_assert(LANE_ROWS * ROW_STEP == WARP_SIZE, "a block has as many rows as threads");

template <int CHUNKS>
struct Tile {
    Chunk chunks[CHUNKS][MATCH_TILE];
    __align__(8) int keys[MATCH_TILE]; // each column's norm, above its index
};

// Distances leave out the row's norm until the end, and so may be negative.
struct Keys {
    int least = INT32_MAX, next = INT32_MAX;

    __device__ __forceinline__ void add(int key) {
        next = min(next, max(least, key));
        least = min(least, key);
    }
};

template <int CHUNKS>
__device__ __forceinline__ const Chunk *descriptor_at(MatchSet set, int index) {
    return reinterpret_cast<const Chunk *>(set.bytes) +
           pixel_index(0, min(index, set.count - 1), CHUNKS);
}

// Columns past the end are zero, so their keys stay the largest.
template <int CHUNKS, bool BITS>
__device__ __forceinline__ void load_tile(MatchSet columns, int first, Tile<CHUNKS> &tile) {
    for (int i = threadIdx.x; i < MATCH_TILE; i += THREADS) {
        const bool present = first + i < columns.count;
        unsigned norm = 0;
#pragma unroll
        for (int k = 0; k < CHUNKS; k++) {
            const Chunk chunk = present ? descriptor_at<CHUNKS>(columns, first + i)[k] : Chunk{};
            norm = add_product<BITS>(chunk, chunk, norm);
            tile.chunks[k][i] = chunk;
        }
        tile.keys[i] = present ? int(norm << MATCH_INDEX_BITS) | i : INT32_MAX;
    }
}

template <int CHUNKS, bool BITS>
__device__ __forceinline__ void search_tile(const RowShare (&rows)[LANE_ROWS][CHUNKS],
                                            const Tile<CHUNKS> &tile, int count, int lane,
                                            Keys (&keys)[LANE_ROWS]) {
#pragma unroll 4
    for (int column = 0; column < count; column += PRODUCT_COLUMNS) {
        const uint2 bases =
            reinterpret_cast<const uint2 *>(tile.keys + column)[lane % LANES_PER_ROW];
#pragma unroll
        for (int row = 0; row < LANE_ROWS; row += 2) {
            unsigned sums[2][2] = {};
#pragma unroll
            for (int k = 0; k < CHUNKS; k++)
                add_products<BITS>(rows[row][k], rows[row + 1][k], tile.chunks[k] + column, lane,
                                   sums);
#pragma unroll
            for (int i = 0; i < 2; i++) {
                keys[row + i].add(int(bases.x - sums[i][0] * (2 * MATCH_TILE)));
                keys[row + i].add(int(bases.y - sums[i][1] * (2 * MATCH_TILE)));
            }
        }
    }
}

__device__ __forceinline__ Nearest merge_lanes(Nearest nearest) {
#pragma unroll
    for (int flip = 1; flip < LANES_PER_ROW; flip *= 2)
        nearest = nearest_merge(nearest, {__shfl_xor_sync(ALL_LANES, nearest.distance, flip),
                                          __shfl_xor_sync(ALL_LANES, nearest.index, flip),
                                          __shfl_xor_sync(ALL_LANES, nearest.next_distance, flip)});
    return nearest;
}

template <int CHUNKS, bool BITS>
__device__ __forceinline__ Nearest with_norm(Nearest nearest, const Chunk *row) {
    unsigned norm = 0;
#pragma unroll
    for (int k = 0; k < CHUNKS; k++)
        norm = add_product<BITS>(row[k], row[k], norm);
    return {nearest.distance + int(norm), nearest.index,
            min(nearest.next_distance + int(norm), int(MATCH_FAR))};
}

template <int CHUNKS, bool BITS>
__global__ void __launch_bounds__(THREADS) search(MatchSearchJob job) {
    __shared__ Tile<CHUNKS> tile;
    const bool backward = blockIdx.z == 1;
    const MatchSet own = backward ? job.b : job.a, columns = backward ? job.a : job.b;
    const NearestTable table = backward ? job.backward : job.forward;
    const int part = blockIdx.y, lane = threadIdx.x % WARP_SIZE;
    if (part >= table.parts || int(blockIdx.x) * THREADS >= own.count)
        return;

    const int top = thread_x() - lane + lane / LANES_PER_ROW;
    RowShare rows[LANE_ROWS][CHUNKS];
    Nearest nearest[LANE_ROWS];
#pragma unroll
    for (int row = 0; row < LANE_ROWS; row++) {
        nearest[row] = nearest_none();
#pragma unroll
        for (int k = 0; k < CHUNKS; k++)
            rows[row][k] = row_share(descriptor_at<CHUNKS>(own, top + row * ROW_STEP) + k, lane);
    }

    const int span = divide_up(divide_up(columns.count, MATCH_TILE), table.parts) * MATCH_TILE;
    const int end = min(columns.count, (part + 1) * span);
    for (int first = part * span; first < end; first += MATCH_TILE) {
        __syncthreads();
        load_tile<CHUNKS, BITS>(columns, first, tile);
        __syncthreads();
        Keys keys[LANE_ROWS];
        search_tile<CHUNKS, BITS>(rows, tile, min(end - first, int(MATCH_TILE)), lane, keys);
#pragma unroll
        for (int row = 0; row < LANE_ROWS; row++)
            nearest[row] = nearest_merge(nearest[row],
                                         nearest_of_keys(keys[row].least, keys[row].next, first));
    }

    // The four lanes that share four rows write one each.
    Nearest mine = nearest_none();
#pragma unroll
    for (int row = 0; row < LANE_ROWS; row++) {
        const Nearest merged = merge_lanes(nearest[row]);
        if (row == lane % LANES_PER_ROW)
            mine = merged;
    }
    const int index = top + lane % LANES_PER_ROW * ROW_STEP;
    if (index < own.count)
        table.entries[pixel_index(index, part, own.count)] =
            with_norm<CHUNKS, BITS>(mine, descriptor_at<CHUNKS>(own, index));
}

} // namespace

void match_search_cuda(Device *device, const MatchSearchJob *job) {
    if (job->b.count == 0)
        return;
    const bool both = job->backward.parts > 0;
    const dim3 grid(divide_up(max_int(job->a.count, both ? job->b.count : 0), THREADS),
                    max_int(job->forward.parts, job->backward.parts), both ? 2 : 1);
    launch(device,
           job->kind == MATCH_256_BITS   ? search<1, true>
           : job->kind == MATCH_512_BITS ? search<2, true>
                                         : search<4, false>,
           {grid, dim3(THREADS)}, *job);
}
