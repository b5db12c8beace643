#include "tools/match/matcher.h"

#include "common/base/memory.h"

#include <stdlib.h>

typedef struct {
    Device *device;
    const MatchSettings *settings;
    MatchPlan *search;
    MatchKind kind;
    size_t capacity;
    uint8_t *descriptors; // in device memory: room for `capacity` of each set
    MatchSet sets[2];
} Matcher;

static void *open_table(Reader *file, Error *error) {
    return keypoints_open(reader_source(file), error);
}

static void close_table(void *reader) {
    keypoints_close(reader);
}

static bool at_end(void *reader) {
    return keypoints_at_end(reader);
}

static bool next_frame(void *reader, Packet *packet, Error *error) {
    return keypoints_next(reader, &packet->bytes, error);
}

static bool skip_frame(void *reader, Packet *scratch, Error *error) {
    (void)scratch;
    return keypoints_next(reader, NULL, error);
}

const FrameReader KEYPOINT_READER = {.noun = "tables",
                                     .takes = keypoints_is_table_file,
                                     .open = open_table,
                                     .close = close_table,
                                     .at_end = at_end,
                                     .next = next_frame,
                                     .skip = skip_frame};

void *matcher_create(Device *device, const void *settings, size_t width, size_t height,
                     Error *error) {
    (void)width;
    (void)height;
    Matcher *matcher = memory_allocate(1, sizeof *matcher, error);
    if (matcher)
        *matcher = (Matcher){.device = device, .settings = settings};
    return matcher;
}

static void release(Matcher *matcher) {
    match_destroy(matcher->search);
    device_free(matcher->device, matcher->descriptors);
    *matcher = (Matcher){.device = matcher->device, .settings = matcher->settings};
}

void matcher_destroy(void *plan) {
    release(plan);
    free(plan);
}

// With room to spare, so that a batch of slightly different counts seldom plans anew.
static bool make_room(Matcher *matcher, MatchKind kind, size_t count, Error *error) {
    if (matcher->descriptors && matcher->kind == kind && count <= matcher->capacity)
        return true;
    release(matcher);
    matcher->kind = kind;
    matcher->capacity = count < MATCH_MAX_COUNT / 2 ? count + count / 4 + 1 : count;
    matcher->search =
        match_create(matcher->device, &matcher->settings->params, kind, matcher->capacity, error);
    if (matcher->search)
        matcher->descriptors =
            device_allocate(matcher->device, 2 * matcher->capacity * kind, error);
    return matcher->descriptors != NULL;
}

// It may be one image's table, or have lost the rows of its blank frames.
static bool check_lone_frame(const MatchSettings *settings, const Item *item, size_t side,
                             Error *error) {
    const Keypoints *own = keypoints_of(item, side), *other = keypoints_of(item, 1 - side);
    return !settings->in_step || settings->is_folder[side] || !own->is_whole_table ||
           own->number == 0 || (other->is_whole_table && !settings->is_folder[1 - side]) ||
           error_set(error,
                     "table %c has only frame %zu, and the other is a sequence; if the rest of "
                     "its frames are blank, give the first and the last a row of nan",
                     "AB"[side], own -> number);
}

bool matcher_upload(void *plan, const Item *item, StagedItem *staged, Error *error) {
    Matcher *matcher = plan;
    const Keypoints *a = keypoints_of(item, 0), *b = keypoints_of(item, 1);
    if (a->descriptor_size != b->descriptor_size)
        return error_set(error, "its %s descriptors cannot be matched with the %s ones of %s",
                         keypoints_type(a), keypoints_type(b), item->inputs[1]->name);
    const MatchKind kind = (MatchKind)a->descriptor_size;
    if (!check_lone_frame(matcher->settings, item, 0, error) ||
        !check_lone_frame(matcher->settings, item, 1, error) ||
        !make_room(matcher, kind, a->count > b->count ? a->count : b->count, error))
        return false;
    for (size_t i = 0; i < 2; i++) {
        const Keypoints *points = i == 0 ? a : b;
        uint8_t *bytes = matcher->descriptors + i * matcher->capacity * kind;
        device_upload(matcher->device, bytes, keypoints_descriptors(points), points->count * kind);
        matcher->sets[i] = (MatchSet){bytes, (int)points->count};
    }
    staged->frames[0] = (Frame){.width = (int)a->count, .height = (int)b->count};
    staged->replanned = true; // the counts differ from pair to pair
    return true;
}

void matcher_estimate(void *plan, const StagedItem *staged) {
    const Matcher *matcher = plan;
    (void)staged;
    match_find(matcher->search, matcher->sets[0], matcher->sets[1]);
}

bool matcher_fetch(void *plan, Item *item, Error *error) {
    const Matcher *matcher = plan;
    const size_t bytes = keypoints_of(item, 0)->count * sizeof(Match);
    if (!buffer_extend(&item->records, bytes, error))
        return false;
    device_download(matcher->device, item->records.data, match_result(matcher->search), bytes);
    return device_wait(matcher->device, error);
}
