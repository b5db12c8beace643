// One pixel's terms of the energy. Charbonnier's penalty, sqrt(1 + s^2), is minimised as a
// quadratic weighted by 1 / sqrt(1 + s^2) at the flow so far.
#pragma once

#include "kernels/hsflow/robust/robust_stages.h"
#include "kernels/hsflow/robust/spline_math.h"

// The derivatives are the mean of both frames'. The terms carry the root of their weight.
PORTABLE HsflowConstraint weigh_constraint(const Penalties *penalties, SplineSample earlier,
                                           const float *later_spline, int width, int height, int x,
                                           int y, FlowVector flow) {
    const SplineSample later =
        spline_between_pixels(later_spline, width, height, (float)x + flow.u, (float)y + flow.v);
    const float unit = 1.0f / SPLINE_GAIN;
    const float change = unit * (later.value - earlier.value),
                residual = change * penalties->per_residual;
    const float root =
        sqrtf(hsflow_visibility(width, height, x, y, flow) / sqrtf(1 + residual * residual));
    const float ix = (0.5f * unit * root) * (earlier.x + later.x),
                iy = (0.5f * unit * root) * (earlier.y + later.y);
    const HsflowConstraint constraint = {ix, iy, root * change - (ix * flow.u + iy * flow.v)};
    return constraint;
}

// From how two neighbours differ. Some link remains at the strongest edge, as most are texture.
PORTABLE float weigh_link(const Penalties *penalties, float u_step, float v_step, float grey_step) {
    const float least_share = 0.05f;
    const float u = u_step * penalties->per_flow_step, v = v_step * penalties->per_flow_step;
    const float grey = grey_step * penalties->per_grey_step, edge = grey * grey;
    return penalties->link * (1 + least_share * edge) / ((1 + edge) * sqrtf(1 + (u * u + v * v)));
}
