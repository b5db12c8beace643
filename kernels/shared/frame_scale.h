// Turns a picture's own samples into those of a deep Frame: (sample - black) x gain, clipped to 0
// and 255. All back ends give the same bytes.
#pragma once

#include "common/base/image.h"
#include "kernels/shared/frame_fill.h"

enum { SCALE_ALL_ARE_DATA = -1 };

// All arrays are width x height, and packed.
typedef struct {
    const void *source;
    SampleType type;
    int no_data; // the integer that is no sample, or SCALE_ALL_ARE_DATA
    float black, gain;
    float *target;
    uint8_t *known; // may be NULL; gets 0 for no data, which includes floats that are not finite
    int width, height;
} FrameScaleJob;

DECLARE_STAGE(frame_scale, FrameScaleJob)

BEGIN_C_API

// Queues the stage. With `known`, the holes are then filled in, lest their outlines be taken for
// edges of the scene; `pyramid` is the scratch for that.
void frame_scale_and_fill(Device *device, const FrameScaleJob *job, const FillPyramid *pyramid);

END_C_API

// `type` is the job's, and should be a constant.
PORTABLE float scale_source(const FrameScaleJob *job, SampleType type, size_t index) {
    return type == SAMPLE_U16 ? (float)((const uint16_t *)job->source)[index]
                              : grey_sample(job->source, type == SAMPLE_F32, index);
}

PORTABLE float scale_level(const FrameScaleJob *job, float sample) {
    const float level = (sample - job->black) * job->gain;
    return level > 0 ? lesser(level, 255) : 0;
}

PORTABLE bool scale_is_known(const FrameScaleJob *job, SampleType type, float sample) {
    return type == SAMPLE_F32 ? fabsf(sample) < INFINITY : sample != (float)job->no_data;
}
