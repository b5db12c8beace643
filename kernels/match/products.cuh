// Dot products of 16 rows with 8 columns by one warp, over a chunk of 32 bytes: as bits or as
// bytes. Lane 4 g + t gets those of rows g and g + 8 with columns 2 t and 2 t + 1.
#pragma once

#include "kernels/device/launch.cuh"

constexpr int PRODUCT_ROWS = 16, PRODUCT_COLUMNS = 8;
constexpr int LANES_PER_ROW = 4;

struct __align__(16) Chunk {
    uint2 quarters[LANES_PER_ROW];
};

template <bool BITS>
__device__ __forceinline__ unsigned add_product(uint2 p, uint2 q, unsigned sum) {
    if constexpr (BITS)
        return sum + __popc(p.x & q.x) + __popc(p.y & q.y);
    else
        return __dp4a(p.x, q.x, __dp4a(p.y, q.y, sum));
}

template <bool BITS>
__device__ __forceinline__ unsigned add_product(const Chunk &p, const Chunk &q, unsigned sum) {
#pragma unroll
    for (int i = 0; i < LANES_PER_ROW; i++)
        sum = add_product<BITS>(p.quarters[i], q.quarters[i], sum);
    return sum;
}

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800

// Tensor cores take a quarter of each row and column from each lane. Which bytes those are does not
// matter, as long as rows and columns agree.
using RowShare = uint2;

__device__ __forceinline__ RowShare row_share(const Chunk *row, int lane) {
    return row->quarters[lane % LANES_PER_ROW];
}

template <bool BITS>
__device__ __forceinline__ void add_products(RowShare upper, RowShare lower, const Chunk *columns,
                                             int lane, unsigned (&sums)[2][2]) {
    const uint2 column = columns[lane / LANES_PER_ROW].quarters[lane % LANES_PER_ROW];
#define MMA(instruction)                                                                           \
    asm volatile(instruction " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"    \
                 : "+r"(sums[0][0]), "+r"(sums[0][1]), "+r"(sums[1][0]), "+r"(sums[1][1])          \
                 : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(column.x),          \
                   "r"(column.y))
    if constexpr (BITS)
        MMA("mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc");
    else
        MMA("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32");
#undef MMA
}

#else

// Before sm_80 each lane works out its own four products.
using RowShare = const Chunk *;

__device__ __forceinline__ RowShare row_share(const Chunk *row, int) {
    return row;
}

template <bool BITS>
__device__ __forceinline__ void add_products(RowShare upper, RowShare lower, const Chunk *columns,
                                             int lane, unsigned (&sums)[2][2]) {
#pragma unroll
    for (int i = 0; i < 2; i++) {
        const Chunk &column = columns[lane % LANES_PER_ROW * 2 + i];
        sums[0][i] = add_product<BITS>(*upper, column, sums[0][i]);
        sums[1][i] = add_product<BITS>(*lower, column, sums[1][i]);
    }
}

#endif
