// Follows points from frame to frame (Lucas and Kanade, "An Iterative Image Registration Technique
// with an Application to Stereo Vision", 1981; Bouguet, "Pyramidal Implementation of the Lucas
// Kanade Feature Tracker", 2000).
//
// From the coarsest level down, Gauss-Newton steps move a window over the later frame until it
// matches the window around the point in the earlier one. Pixels outside either frame count for
// nothing. The match is then checked, and a track that fails may try again from the motion of its
// neighbours. The back ends add in different orders, so their results differ by rounding.
#pragma once

#include "kernels/device/device.h"
#include "kernels/shared/frame.h"

BEGIN_C_API

enum { LK_MIN_WINDOW = 3, LK_MAX_WINDOW = 127, LK_MAX_LEVELS = 16, LK_MAX_ITERATIONS = 1000 };

typedef struct {
    // The side of the window, odd. A larger one is steadier under noise and reaches further, but
    // mixes the motions of neighbouring objects.
    int window;
    // Counts the frame itself; each further level doubles the reach. Levels no larger than the
    // window are left out.
    int levels;
    // A level ends after this many steps, or after one no longer than `epsilon` of its pixels.
    int iterations;
    float epsilon;
    // A window is flat where the mean square of its gradient, along its weakest direction, is
    // below this. The gradient's unit is 32 grey levels a pixel, as in OpenCV.
    float min_eigenvalue;
    // Weighs the window's centre up and its strongest edges down, and discounts any change of its
    // gain and offset (Hager and Belhumeur 1998).
    bool robust;
    // The two windows must correlate at least this well; 0 skips the check.
    float min_correlation;
    // Followed back, a point must land within this many pixels of its start (Kalal, Mikolajczyk
    // and Matas 2010); 0 skips the check.
    float backward_tolerance;
    // Failed tracks try again from their neighbours' motion, and so depend on the other tracks.
    bool retry;
} LkParams;

extern const LkParams LK_DEFAULT, LK_CLASSIC;

typedef enum {
    LK_NEW,      // given, and not yet followed
    LK_OK,       // followed to a place within the frame and the mask
    LK_OUTSIDE,  // ended: it lay or moved beyond the centres of the edge pixels
    LK_MASKED,   // ended: it lay or moved on a zero of the mask
    LK_FLAT,     // ended: too little texture to fix its position
    LK_RESIDUAL, // ended: the best match is too unlike it
    LK_BACKWARD, // ended: the match leads back to somewhere else
    LK_GONE,     // ended in an earlier frame, or an unused place in the list
} LkStatus;

typedef struct {
    float x, y;     // an ended track keeps its last known position
    float residual; // mean absolute difference of the two windows in grey levels; 0 for no match
    LkStatus status;
} LkTrack;

typedef struct LkPlan LkPlan;

bool lk_check_params(const LkParams *params, Error *error) MUST_CHECK;

// A plan for `track_count` tracks, which may be 0, over frames of one size.
LkPlan *lk_create(Device *device, const LkParams *params, size_t width, size_t height,
                  size_t track_count, Error *error) MUST_CHECK;
void lk_destroy(LkPlan *plan);

// Sets the tracks that lk_estimate() starts from. They are in host memory, and must stay untouched
// until device_wait(). Not for a recording.
void lk_start(LkPlan *plan, const LkTrack *tracks);

// Builds the pyramid of slot 0 or 1.
void lk_prepare(LkPlan *plan, int slot, const Frame *frame);

// Follows the tracks between two prepared slots. Repeating it repeats the same work. `mask` is
// NULL, or a byte per pixel in device memory.
void lk_estimate(LkPlan *plan, int earlier_slot, int later_slot, const uint8_t *mask);

// The result, in device memory and in the order given.
const LkTrack *lk_tracks(const LkPlan *plan);

END_C_API
