// A register of floats, for sums that must stay in registers across a loop of run-time length.
// Elsewhere plain loops are faster.
#pragma once

#ifdef __AVX2__
enum { LANES = 8 };
#else
enum { LANES = 4 };
#endif

typedef float Floats __attribute__((vector_size(LANES * sizeof(float))));
typedef float UnalignedFloats __attribute__((vector_size(sizeof(Floats)), aligned(4), may_alias));

static inline Floats load(const float *from) {
    return *(const UnalignedFloats *)from;
}

static inline void store(float *to, Floats values) {
    *(UnalignedFloats *)to = values;
}
