// A register of floats, for sums that must stay in registers across a loop of run-time length.
// Elsewhere plain loops are faster.
#pragma once

#include <string.h>

#ifdef __AVX2__
enum { LANES = 8 };
#else
enum { LANES = 4 };
#endif

typedef float Floats __attribute__((vector_size(LANES * sizeof(float))));

static inline Floats load(const float *from) {
    Floats values;
    memcpy(&values, from, sizeof values);
    return values;
}

static inline void store(float *to, Floats values) {
    memcpy(to, &values, sizeof values);
}
