// What every dense flow algorithm offers, so that one front end serves them all.
#pragma once

#include "kernels/device/device.h"
#include "kernels/shared/flow_vector.h"
#include "kernels/shared/frame.h"

enum { FLOW_MAX_SLOTS = 17 };

typedef struct {
    size_t width, height;
    int slots;        // prepared frames that are kept; 2 to FLOW_MAX_SLOTS
    bool has_initial; // estimates may be given a starting field
} FlowLayout;

// Fields are packed, finite, of the frames' size and in device memory.
typedef struct {
    int from_slot, to_slot;
    const FlowVector *initial; // NULL starts from rest; may be `flow`
    FlowVector *flow;
} FlowPair;

// `params` is the algorithm's own struct. Plans share nothing, so several can run at once.
typedef struct {
    bool (*check)(const void *params, Error *error);
    void *(*create)(Device *device, const void *params, const FlowLayout *layout, Error *error);
    void (*destroy)(void *plan);
    // These two only queue work. A prepared frame serves any number of estimates, in either
    // direction, and its samples are not read again.
    void (*prepare)(void *plan, int slot, const Frame *frame);
    void (*estimate)(void *plan, const FlowPair *pair);
} FlowMethod;
