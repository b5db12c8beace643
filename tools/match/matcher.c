#include "tools/match/matcher.h"

#include "tools/support/benchmark.h"

void matcher_release(Matcher *matcher) {
    match_destroy(matcher->plan);
    if (matcher->descriptors)
        device_free(matcher->device, matcher->descriptors);
    *matcher = (Matcher){.device = matcher->device, .params = matcher->params};
}

// With room to spare, so that a batch of slightly different counts seldom plans anew.
static bool make_room(Matcher *matcher, MatchKind kind, size_t count, Error *error) {
    if (matcher->descriptors && matcher->kind == kind && count <= matcher->capacity)
        return true;
    matcher_release(matcher);
    matcher->kind = kind;
    matcher->capacity = count < MATCH_MAX_COUNT / 2 ? count + count / 4 + 1 : count;
    matcher->plan = match_create(matcher->device, &matcher->params, kind, matcher->capacity, error);
    if (matcher->plan)
        matcher->descriptors =
            device_allocate(matcher->device, 2 * matcher->capacity * kind, error);
    return matcher->descriptors != NULL;
}

static bool upload(Matcher *matcher, const Item *item, Error *error) {
    const Keypoints *a = &item->inputs[0]->keypoints, *b = &item->inputs[1]->keypoints;
    if (a->type != b->type)
        return error_set(error, "its %s descriptors cannot be matched with the %s ones of %s",
                         a->type, b->type, item->inputs[1]->name);
    const MatchKind kind = (MatchKind)a->descriptor_size;
    if (!make_room(matcher, kind, a->count > b->count ? a->count : b->count, error))
        return false;
    for (size_t i = 0; i < 2; i++) {
        const Keypoints *points = i == 0 ? a : b;
        uint8_t *bytes = matcher->descriptors + i * matcher->capacity * kind;
        if (points->count > 0)
            device_upload(matcher->device, bytes, points->descriptors.data,
                          points->descriptors.size);
        matcher->sets[i] = (MatchSet){bytes, (int)points->count};
    }
    return true;
}

static void queue_search(void *context) {
    const Matcher *matcher = context;
    match_find(matcher->plan, matcher->sets[0], matcher->sets[1]);
}

// The counts differ from pair to pair, so a recording would seldom be replayed.
bool matcher_run(Matcher *matcher, Item *item, Error *error) {
    const size_t bytes = item->inputs[0]->keypoints.count * sizeof(Match);
    if ((bytes > 0 && !buffer_extend(&item->records, bytes, error)) ||
        !upload(matcher, item, error))
        return false;
    queue_search(matcher);
    if (bytes > 0)
        device_download(matcher->device, item->records.data, match_result(matcher->plan), bytes);
    return device_wait(matcher->device, error);
}

bool matcher_time(Matcher *matcher, Item *item, int runs, bool by_stage, Error *error) {
    const Input counts = {.image = {.width = item->inputs[0]->keypoints.count,
                                    .height = item->inputs[1]->keypoints.count}};
    Item timed = {.inputs = {&counts}, .records = item->records};
    const bool done =
        upload(matcher, item, error) && benchmark_run(matcher->device, queue_search, matcher,
                                                      "cv-match", runs, by_stage, &timed, error);
    item->records = timed.records;
    return done;
}
