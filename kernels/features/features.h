// Oriented corners at several scales, and their descriptors. Corners are the peaks of the Harris
// response (Harris and Stephens, "A Combined Corner and Edge Detector", 1988) or, as in Rublee et
// al., "ORB: An Efficient Alternative to SIFT or SURF" (2011), those of FAST-9 (Rosten and Drummond
// 2006) ranked by it. They are thinned by a radius and turned by the intensity centroid (Rosin
// 1999). Every back end gives the same bytes.
#pragma once

#include "kernels/device/device.h"
#include "kernels/shared/frame.h"

BEGIN_C_API

enum {
    FEATURES_MAX_LEVELS = 32,
    FEATURES_MAX_RADIUS = 255,
    FEATURES_MAX_WINDOW = 7,
    FEATURES_MAX_PATCH = 63, // its moments still fit 32 bits
};

typedef enum {
    FEATURES_FAST,   // on whole pixels, with a box window for the response
    FEATURES_HARRIS, // between pixels, with a binomial window
} FeaturesDetector;

typedef enum {
    FEATURES_NO_DESCRIPTOR,
    FEATURES_BAD256, // thresholded differences of box means (Suárez, Buenaposada, Baumela 2021)
    FEATURES_BAD512,
    FEATURES_SIFT, // RootSIFT (Lowe 2004; Arandjelović and Zisserman 2012)
} FeaturesDescriptor;

// In bytes.
static inline size_t features_descriptor_size(FeaturesDescriptor descriptor) {
    static const size_t sizes[] = {0, 256 / 8, 512 / 8, 128};
    return sizes[descriptor];
}

// Lengths are in the pixels of each level.
typedef struct {
    int count;         // the most points to keep, or 0 for all
    int radius;        // a corner goes if a stronger one is nearer: wide spreads, narrow matches
    int levels;        // more bridge a greater zoom; those too small for a patch are left out
    float scale;       // between levels, in (1, 2]: finer steps match better and span less
    float threshold;   // a corner's least contrast, in 8-bit grey levels
    float harris_k;    // higher ranks edge-like corners lower
    int harris_window; // odd: wider is steadier in noise
    int patch;         // odd diameter of the disc that gives the angle; points keep it in the frame
    FeaturesDetector detector;
    bool taper; // the disc's weight falls towards its rim, which steadies the angle
    FeaturesDescriptor descriptor;
} FeaturesParams;

// Neither has a descriptor.
extern const FeaturesParams FEATURES_DEFAULT, FEATURES_CLASSIC;

enum { SHIFTS_PER_PIXEL = 128 };

typedef struct {
    float x, y;     // in the frame
    float size;     // the patch's diameter in the frame
    float angle;    // degrees in [0, 360), from the x axis towards the y axis
    float response; // for slopes in whites per pixel
    int level;
    uint16_t column, row;     // the nearest pixel of that level
    int16_t shift_x, shift_y; // from there to the point, in SHIFTS_PER_PIXEL
} Keypoint;

// Grey in fixed point. Fifteen bits keep a deep frame's detail and suit signed vector instructions.
typedef int16_t LevelSample;
enum { LEVEL_GREY_STEP = 128, LEVEL_WHITE = 255 * LEVEL_GREY_STEP, LEVEL_PADDING = 16 };

// Spans the whole frame. Rows start on 64-byte bounds, and at least LEVEL_PADDING unset samples
// follow each.
typedef struct {
    LevelSample *samples;
    int width, height, stride;
} FeatureLevel;

typedef struct {
    FeatureLevel levels[FEATURES_MAX_LEVELS];
    int count; // 0 for a frame too small to hold a point
} FeaturePyramid;

// What features_detect() leaves in device memory. Points are strongest first; ties go to the finer
// level, then the upper row, then the left column.
typedef struct {
    FeaturePyramid pyramid;
    Keypoint *points;
    uint8_t *descriptors; // features_descriptor_size() bytes a point
    uint32_t *count;
    uint32_t capacity; // the most that `count` can be
} Features;

typedef struct FeaturesPlan FeaturesPlan;

bool features_check_params(const FeaturesParams *params, Error *error) MUST_CHECK;

FeaturesPlan *features_create(Device *device, const FeaturesParams *params, size_t width,
                              size_t height, Error *error) MUST_CHECK;

// A plan that detects nothing, and describes `points` in their order. Each has its x, y, response
// and a size above 0. Unless `has_angles` it gets each frame's angle. One outside the frame is
// described at the nearest place within.
FeaturesPlan *features_create_for_points(Device *device, const FeaturesParams *params, size_t width,
                                         size_t height, const Keypoint *points, size_t count,
                                         bool has_angles, Error *error) MUST_CHECK;

void features_destroy(FeaturesPlan *plan);

// Queues the work for a frame of the plan's size. A corner on a zero of `mask` is dropped before it
// can suppress or outrank another.
// `mask` is NULL, or device memory with a byte for each pixel that is read when the work runs.
void features_detect(FeaturesPlan *plan, const Frame *frame, const uint8_t *mask);

const Features *features_result(const FeaturesPlan *plan);

END_C_API
