// All here runs with the ring's lock, which is let go around the tool's steps.
#include "common/batch/workers.h"

#include "common/base/host.h"
#include "common/base/thread.h"
#include "common/cli/report.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    ITEMS_WORTH_WORKERS = 32, // must be done, and left, before more workers are worth making
    MUCH_HEAVIER = 2,
    FEW_ITEMS = 2,
    GRACE_MS = 3,
};

// What the workers share.
typedef struct {
    Ring *ring;
    size_t next_turn;   // that no worker has taken
    size_t last_weight; // of the last item computed alone; 0 if it failed
    bool disbanding;
    bool run_ended; // by an item computed alone
} Team;

typedef struct {
    Team *team;
    size_t threads;
    void *state; // NULL until it is needed
    pthread_t thread;
} Member;

static bool create_state(Member *member, Error *error) {
    const Batch *batch = &member->team->ring->batch;
    if (!member->state)
        member->state = batch->worker.create
                            ? batch->worker.create(batch->tool, member->threads, error)
                            : batch->tool;
    return member->state != NULL;
}

static void destroy_state(Member *member) {
    Ring *ring = member->team->ring;
    pthread_mutex_unlock(&ring->lock);
    if (member->state && ring->batch.worker.destroy)
        ring->batch.worker.destroy(member->state);
    member->state = NULL;
    pthread_mutex_lock(&ring->lock);
}

// NULL where the run or the team ends first.
static Slot *wait_for_decoded(const Team *team, size_t turn) {
    Ring *ring = team->ring;
    while (!ring->stopping && !team->disbanding) {
        Slot *slot = turn < ring->fed ? ring_slot(ring, turn) : NULL;
        if (slot && slot->item.inputs[0]->decoded &&
            slot->item.inputs[slot->item.input_count - 1]->decoded)
            return slot;
        pthread_cond_wait(&ring->has_decoded, &ring->lock);
    }
    return NULL;
}

// Returns the item's weight, or 0 if it has failed.
static size_t check_inputs(const Batch *batch, Item *item) {
    const InputFrame *first = item->inputs[0], *last = item->inputs[item->input_count - 1];
    const Image *a = &first->image, *b = &last->image;
    item->failed |= first->failed || last->failed;
    if (!item->failed && !batch->any_sizes && (a->width != b->width || a->height != b->height)) {
        item->failed = true;
        error_format(&item->error, "%s: its size %zux%zu differs from the %zux%zu of %s",
                     last->name, b->width, b->height, a->width, a->height, first->name);
    }
    return item->failed ? 0 : input_frame_weight(first);
}

static bool compute(Member *member, Item *item) {
    Ring *ring = member->team->ring;
    const Worker *worker = &ring->batch.worker;
    item->records.size = 0;
    pthread_mutex_unlock(&ring->lock);
    const double start = host_time_ms();
    const bool done = !worker->compute || (create_state(member, &item->error) &&
                                           worker->compute(member->state, item, &item->error));
    const double spent = host_time_ms() - start;
    pthread_mutex_lock(&ring->lock);
    ring->milliseconds[STEP_COMPUTE] += spent;
    ring->compute_per_worker += spent / (double)ring->workers;
    return done;
}

// Passes over what a team has done before it disbanded.
static void compute_alone(Member *member, size_t count) {
    Team *team = member->team;
    Ring *ring = team->ring;
    for (; count > 0; team->next_turn++) {
        if (team->next_turn < ring->committed)
            continue;
        Slot *slot = wait_for_decoded(team, team->next_turn);
        if (!slot)
            return;
        if (slot->computed)
            continue;
        Item *item = &slot->item;
        item->failed |= team->run_ended ||
                        (ring->batch.chained && item->position > 0 && team->last_weight == 0);
        team->last_weight = check_inputs(&ring->batch, item);
        if (!item->failed && !compute(member, item)) {
            ring_fail_item(item);
            team->last_weight = 0;
            team->run_ended = item->error.kind == ERROR_FATAL;
        }
        ring_hand_on(ring, slot);
        count--;
    }
}

// Consecutive items share frames, which a worker prepares once for its whole run.
static size_t run_length(const Ring *ring) {
    const size_t share = ring->depth / (2 * ring->workers);
    if (ring->batch.layout.grouping != GROUP_CONSECUTIVE || share == 0)
        return 1;
    return share < LONGEST_RUN ? share : LONGEST_RUN;
}

// An item that fails, or is much heavier, may need the memory of all the team.
static void compute_in_team(Member *member) {
    Team *team = member->team;
    Ring *ring = team->ring;
    for (size_t turn = 0, end = 0;; turn++) {
        if (turn == end) {
            turn = team->next_turn;
            end = team->next_turn += run_length(ring);
        }
        Slot *slot = wait_for_decoded(team, turn);
        if (!slot || check_inputs(&ring->batch, &slot->item) > MUCH_HEAVIER * team->last_weight ||
            (!slot->item.failed && !compute(member, &slot->item)))
            break;
        ring_hand_on(ring, slot);
    }
    team->disbanding = true;
    pthread_cond_broadcast(&ring->has_decoded);
    destroy_state(member);
}

static void *run_member(void *argument) {
    Member *member = argument;
    pthread_mutex_lock(&member->team->ring->lock);
    compute_in_team(member);
    pthread_mutex_unlock(&member->team->ring->lock);
    return NULL;
}

// Members whose threads cannot be started are done without.
static void compute_side_by_side(Team *team, size_t count) {
    Ring *ring = team->ring;
    Member members[BATCH_MAX_WORKERS];
    Error ignored;
    size_t started = 1;
    for (size_t i = 0; i < count; i++)
        members[i] =
            (Member){.team = team, .threads = ((size_t)ring->batch.invocation.threads + i) / count};
    while (started < count && thread_start(&members[started].thread, STACK_USUAL, run_member,
                                           &members[started], &ignored))
        started++;
    ring_set_workers(ring, started);
    compute_in_team(&members[0]);
    pthread_mutex_unlock(&ring->lock);
    while (--started > 0)
        pthread_join(members[started].thread, NULL);
    pthread_mutex_lock(&ring->lock);
    ring_set_workers(ring, 1);
    team->disbanding = false;
    team->next_turn = ring->committed;
}

static size_t team_size(const Member *lone) {
    const Team *team = lone->team;
    Ring *ring = team->ring;
    for (size_t turn = team->next_turn; turn < ring->fed; turn++)
        if (turn < ring->committed || ring_slot(ring, turn)->computed)
            return 1;
    if (ring->stopping || team->last_weight == 0 ||
        (ring->total > 0 && ring->total - team->next_turn < ITEMS_WORTH_WORKERS))
        return 1;
    size_t size = ring_most_workers(&ring->batch);
    size = ring->depth / 2 < size ? ring->depth / 2 : size;
    pthread_mutex_unlock(&ring->lock);
    const size_t suited = ring->batch.worker.copies(lone->state);
    pthread_mutex_lock(&ring->lock);
    return suited < size ? suited : size;
}

static bool all_items_have_failed(const Ring *ring) {
    for (size_t turn = ring->committed; turn < ring->fed; turn++) {
        const Item *item = &ring_slot(ring, turn)->item;
        bool failed = item->failed;
        for (size_t i = 0; i < item->input_count; i++)
            failed |= item->inputs[i]->decoded && item->inputs[i]->failed;
        if (!failed)
            return false;
    }
    return ring->feeding_done;
}

// Starting a GPU takes a hundred times as long as finding that a pipe or a file holds nothing
// sound. A device that cannot be had ends the run.
static void start_first_worker(Member *member) {
    Ring *ring = member->team->ring;
    bool wanted = ring->plan.has_work && ring->batch.worker.create && !ring->stopping;
    for (int waited = 0; wanted && ring->total <= FEW_ITEMS && waited < GRACE_MS; waited++) {
        pthread_mutex_unlock(&ring->lock);
        (void)usleep(1000);
        pthread_mutex_lock(&ring->lock);
        wanted = !all_items_have_failed(ring);
    }
    Error error;
    pthread_mutex_unlock(&ring->lock);
    const bool failed = wanted && !create_state(member, &error);
    pthread_mutex_lock(&ring->lock);
    if (failed)
        ring_stop(ring, report_failure(&error));
}

// Each return to one worker doubles the wait for the next try.
void workers_run(Ring *ring, double began) {
    Team team = {.ring = ring};
    Member lone = {.team = &team, .threads = (size_t)ring->batch.invocation.threads};
    pthread_mutex_lock(&ring->lock);
    start_first_worker(&lone);
    ring->milliseconds[STEP_START] = host_time_ms() - began;
    for (size_t alone = ring_most_workers(&ring->batch) > 1 ? ITEMS_WORTH_WORKERS : SIZE_MAX;
         !ring->stopping; alone *= 2) {
        compute_alone(&lone, alone);
        const size_t size = team_size(&lone);
        if (size > 1) {
            destroy_state(&lone);
            compute_side_by_side(&team, size);
        }
    }
    destroy_state(&lone);
    pthread_mutex_unlock(&ring->lock);
}
