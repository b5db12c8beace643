// CUDA's vector types, with their alignments, so that UBSan reports a load a GPU would fault on.
#pragma once

#define SHIM_PAIR(name, T)                                                                         \
    struct alignas(2 * sizeof(T)) name##2 {                                                        \
        T x, y;                                                                                    \
    };                                                                                             \
    inline name##2 make_##name##2(T x, T y) {                                                      \
        return {x, y};                                                                             \
    }

SHIM_PAIR(uchar, unsigned char)
SHIM_PAIR(int, int)
SHIM_PAIR(uint, unsigned)

struct uint3 {
    unsigned x, y, z;
};

struct alignas(4 * sizeof(unsigned)) uint4 {
    unsigned x, y, z, w;
};

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) noexcept : x(x), y(y), z(z) {}
};
