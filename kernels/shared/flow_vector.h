// One pixel of a flow field.
#pragma once

#include "kernels/shared/portable.h"

// Aligned, so that a GPU moves one in a single access.
typedef struct __attribute__((aligned(8))) {
    float u, v;
} FlowVector;

PORTABLE FlowVector flow_sum(FlowVector a, FlowVector b) {
    const FlowVector sum = {a.u + b.u, a.v + b.v};
    return sum;
}

PORTABLE FlowVector flow_blend(FlowVector a, FlowVector b, float share) {
    const FlowVector blend = {a.u + share * (b.u - a.u), a.v + share * (b.v - a.v)};
    return blend;
}
