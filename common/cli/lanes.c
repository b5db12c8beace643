// Computes the items: on the caller's thread, and in a long batch on further lanes beside it, so
// that one item's transfers overlap with another's kernels. All here runs with the ring's lock,
// which is let go around the tool's steps.
#include "common/base/host.h"
#include "common/base/thread.h"
#include "common/cli/ring.h"

enum {
    ITEMS_WORTH_LANES = 32, // must be done, and left, before lanes are worth their plans
    MUCH_LARGER = 2,
};

typedef struct {
    Ring *ring;
    size_t next_turn;   // that no lane has taken
    size_t last_pixels; // of the last item computed alone; 0 if it failed
    bool narrowing;
    bool last_failed, run_ended; // by an item computed alone
} Lanes;

typedef struct {
    Lanes *all;
    size_t index;
    pthread_t thread;
} Lane;

// NULL where the run or the lanes end first.
static Place *wait_for_decoded(const Lanes *lanes, size_t turn) {
    Ring *ring = lanes->ring;
    while (!ring->stopping && !lanes->narrowing) {
        Place *place = turn < ring->listed ? ring_place(ring, turn) : NULL;
        if (place && place->frames[0]->decoded &&
            place->frames[place->item.input_count - 1]->decoded)
            return place;
        pthread_cond_wait(&ring->has_decoded, &ring->lock);
    }
    return NULL;
}

static void check_inputs(Place *place, bool any_sizes) {
    const SourceFrame *first = &place->frames[0]->source;
    const SourceFrame *last = &place->frames[place->item.input_count - 1]->source;
    const Image *a = &first->input.image, *b = &last->input.image;
    place->failed |= first->failed || last->failed;
    if (!place->failed && !any_sizes && (a->width != b->width || a->height != b->height)) {
        place->failed = true;
        error_format(&place->error, "%s: its size %zux%zu differs from the %zux%zu of %s",
                     last->name, b->width, b->height, a->width, a->height, first->name);
    }
}

static size_t pixels_of(const Place *place) {
    const Image *image = &place->item.inputs[0]->image;
    return place->failed ? 0 : image->width * image->height;
}

static bool compute(Ring *ring, Place *place, size_t lane) {
    place->item.lane = lane;
    place->item.records.size = 0;
    pthread_mutex_unlock(&ring->lock);
    const double start = host_time_ms();
    const bool done = ring->pipeline.compute(ring->pipeline.tool, &place->item, &place->error);
    const double spent = host_time_ms() - start;
    pthread_mutex_lock(&ring->lock);
    ring->timing.milliseconds[STEP_COMPUTE] += spent;
    ring->timing.compute_per_lane += spent / (double)ring->lanes;
    return done;
}

static void hand_on(Ring *ring, Place *place) {
    place->computed = true;
    queue_push_back(&ring->to_encode, &place->link);
    pthread_cond_signal(&ring->has_work);
}

// Passes over what lanes have done before they ended.
static void compute_alone(Lanes *lanes, size_t count) {
    Ring *ring = lanes->ring;
    for (; count > 0; lanes->next_turn++) {
        if (lanes->next_turn < ring->committed)
            continue;
        Place *place = wait_for_decoded(lanes, lanes->next_turn);
        if (!place)
            return;
        if (place->computed)
            continue;
        place->failed |= lanes->run_ended || (ring->pipeline.stateful && lanes->last_failed &&
                                              place->item.position > 0);
        check_inputs(place, ring->pipeline.any_sizes);
        if (!place->failed && !compute(ring, place, 0))
            place_fail(place);
        lanes->last_failed = place->failed;
        lanes->run_ended |= place->failed && place->item.ends_run;
        lanes->last_pixels = pixels_of(place);
        hand_on(ring, place);
        count--;
    }
}

// Consecutive items share frames, which a lane prepares once for its whole run.
static size_t run_length(const Ring *ring) {
    const size_t share = ring->depth / (2 * ring->lanes);
    if (ring->pipeline.grouping != GROUP_CONSECUTIVE || share == 0)
        return 1;
    return share < LONGEST_RUN ? share : LONGEST_RUN;
}

static void run_lane(const Lane *lane) {
    Lanes *lanes = lane->all;
    Ring *ring = lanes->ring;
    for (size_t turn = 0, end = 0;; turn++) {
        if (turn == end) {
            turn = lanes->next_turn;
            end = lanes->next_turn += run_length(ring);
        }
        Place *place = wait_for_decoded(lanes, turn);
        if (!place)
            return;
        check_inputs(place, ring->pipeline.any_sizes);
        if (pixels_of(place) > MUCH_LARGER * lanes->last_pixels ||
            (!place->failed && !compute(ring, place, lane->index))) {
            lanes->narrowing = true;
            pthread_cond_broadcast(&ring->has_decoded);
            return;
        }
        hand_on(ring, place);
    }
}

static void *lane_main(void *argument) {
    const Lane *lane = argument;
    pthread_mutex_lock(&lane->all->ring->lock);
    run_lane(lane);
    pthread_mutex_unlock(&lane->all->ring->lock);
    return NULL;
}

static void set_lane_count(Ring *ring, size_t count) {
    ring->lanes = count;
    ring->timing.lanes = count > ring->timing.lanes ? count : ring->timing.lanes;
    ring_fit_depth(ring);
}

// Lanes whose threads cannot be started are done without.
static void compute_side_by_side(Lanes *lanes, size_t count) {
    Ring *ring = lanes->ring;
    Lane each[PIPELINE_MAX_LANES] = {{.all = lanes}};
    Error ignored;
    size_t started = 1;
    for (; started < count; started++) {
        each[started] = (Lane){.all = lanes, .index = started};
        if (!thread_start(&each[started].thread, STACK_USUAL, lane_main, &each[started], &ignored))
            break;
    }
    set_lane_count(ring, started);
    run_lane(&each[0]);
    pthread_mutex_unlock(&ring->lock);
    while (--started > 0)
        pthread_join(each[started].thread, NULL);
    ring->pipeline.narrow(ring->pipeline.tool);
    pthread_mutex_lock(&ring->lock);
    set_lane_count(ring, 1);
    lanes->narrowing = false;
    lanes->next_turn = ring->committed;
}

static bool is_worth_widening(const Lanes *lanes) {
    const Ring *ring = lanes->ring;
    for (size_t turn = lanes->next_turn; turn < ring->listed; turn++)
        if (turn < ring->committed || ring_place(ring, turn)->computed)
            return false;
    return !ring->stopping && lanes->last_pixels > 0 &&
           (ring->total == 0 || ring->total - lanes->next_turn >= ITEMS_WORTH_LANES);
}

// Each return to one lane doubles the wait for the next try.
void lanes_compute_all(Ring *ring) {
    const Pipeline *pipeline = &ring->pipeline;
    const size_t most = ring_most_lanes(pipeline);
    Lanes lanes = {.ring = ring};
    pthread_mutex_lock(&ring->lock);
    for (size_t alone = most > 1 ? ITEMS_WORTH_LANES : SIZE_MAX; !ring->stopping; alone *= 2) {
        compute_alone(&lanes, alone);
        if (!is_worth_widening(&lanes))
            continue;
        const size_t fitting = ring->depth / 2 < most ? ring->depth / 2 : most;
        pthread_mutex_unlock(&ring->lock);
        const size_t count = pipeline->widen(pipeline->tool, fitting);
        pthread_mutex_lock(&ring->lock);
        if (count > 1)
            compute_side_by_side(&lanes, count);
    }
    pthread_mutex_unlock(&ring->lock);
}
