// The stages of sgm.c. Matching is cut differently on the two back ends, and each lays out its
// own buffers; the filters after it are the same steps on both.
#pragma once

#include "kernels/device/stage.h"
#include "kernels/sgm/sgm_math.h"

// Both back ends keep the right view's census mirrored, so that rising levels lie at rising
// addresses: the match of left pixel x at `level` is entry `origin - x + level` of its row.

enum {
    SGM_GPU_MARGIN = 8, // the most paths in a block, and the most steps in a segment
    SGM_CPU_VECTOR = 32,
    SGM_CPU_BAND_ROWS = 16,
    SGM_MAX_SLOPES = 3, // of the paths that cross rows
};

typedef struct {
    int levels; // the disparities, padded to fill a warp evenly
    bool wide;  // cells have 16 bits instead of 8
    int origin, right_stride;
    uint32_t *right_census;
    // Per axis and pixel, 2 words: the left census, and the P2 towards the pixel before it and
    // (in the high half) after it.
    uint32_t *pixels;
    // Per axis, pixel and level: both directions' path costs, less the matching cost in each.
    void *volumes;
    // Strips share their edge rows. A path that starts in one adds nothing to the volume there, so
    // that row holds just the path that arrives: all that the next strip needs to carry it on.
    // A seam is such a row of each volume but the first.
    size_t row_bytes, seam_bytes;
    char *seams;               // the downward one, and then an upward one below each strip
    const char *above, *below; // those that the current strip resumes, or NULL
} SgmGpuBuffers;

typedef struct {
    int levels; // the disparities, padded to whole vectors
    bool wide;
    int origin, right_stride, planes;
    uint8_t *right_census; // per row, one plane for every 4 bits
    uint32_t *left_census;
    uint16_t *guide;   // the left view's grey levels
    size_t state_size; // bytes of one path's state
    // Path states at the seams of the bands: within the current strip, and between all strips.
    char *checkpoints;
    int strip_bands;
    int band_slots; // how many bands may be in work at once
    size_t slot_size;
    char *slots;
} SgmCpuBuffers;

// The strip is rows [top, top + rows). A first pass over the strips, from the bottom, only carries
// the upward paths to their seams.
typedef struct {
    SgmParams params;
    SgmViews views;
    int width, height;
    int top, rows;
    bool first_pass;
    float *disparity;
    float *confidence;       // optional
    uint32_t *right_winners; // the best candidate of each right pixel
    SgmGpuBuffers gpu;
    SgmCpuBuffers cpu;
} SgmMatchJob;

typedef struct {
    SgmMatchJob match;
    char *outgoing; // the seam that the next strip will resume
} SgmSeamJob;

// On the GPU of the strip, and on the CPU of the whole image.
DECLARE_STAGE(sgm_census, SgmMatchJob)
DECLARE_CUDA_STAGE(sgm_aggregate, SgmMatchJob)
DECLARE_CUDA_STAGE(sgm_pass_seam, SgmSeamJob)
DECLARE_CUDA_STAGE(sgm_winners, SgmMatchJob)
DECLARE_CPU_STAGE(sgm_checkpoints, SgmMatchJob)
DECLARE_CPU_STAGE(sgm_bands, SgmMatchJob)

// A filter over whole maps.
typedef struct {
    SgmParams params;
    int width, height;
    SgmViews views;
    float *confidence; // optional
    float *disparity;
    float *spare;            // a second map
    uint32_t *right_winners; // after sgm_cross_check, room for other words
    float *row_scratch;      // CPU: SGM_SCRATCH_ROWS rows of width + 2 for each worker
} SgmFilterJob;

enum { SGM_SCRATCH_ROWS = 4 };

// Median and left-right check, from `spare` into `disparity`.
DECLARE_STAGE(sgm_cross_check, SgmFilterJob)
// From `disparity` into `spare`.
DECLARE_STAGE(sgm_edge_median, SgmFilterJob)
// These two work in place.
DECLARE_STAGE(sgm_despeckle, SgmFilterJob)
DECLARE_STAGE(sgm_fill, SgmFilterJob)
