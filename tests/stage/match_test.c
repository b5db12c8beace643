// Matching, against a table of all distances.
#include "kernels/match/match.h"
#include "tests/support/stage_test.h"

#include <math.h>
#include <string.h>

typedef struct {
    MatchKind kind;
    int a_count, b_count;
    uint8_t *a, *b;
    int *distances; // a row for each of a
} Sets;

// Near and exact copies make close calls and ties, and the extremes the largest distances.
static void fill_descriptor(const Sets *sets, uint8_t *descriptor, const uint8_t *pool,
                            int pool_count) {
    const int size = (int)sets->kind, choice = random_int(0, 19);
    for (int i = 0; i < size; i++)
        descriptor[i] = choice == 0 ? 0 : choice == 1 ? 255 : (uint8_t)random_bits();
    if (choice < 8 || pool_count == 0)
        return;
    memcpy(descriptor, pool + random_int(0, pool_count - 1) * size, (size_t)size);
    for (int changes = choice < 11 ? 0 : random_int(1, size); changes > 0; changes--)
        descriptor[random_int(0, size - 1)] = (uint8_t)random_bits();
}

static int distance_between(MatchKind kind, const uint8_t *p, const uint8_t *q) {
    int sum = 0;
    for (int i = 0; i < (int)kind; i++)
        sum += kind == MATCH_128_BYTES ? (p[i] - q[i]) * (p[i] - q[i])
                                       : __builtin_popcount(p[i] ^ q[i]);
    return sum;
}

static void measure(Sets *sets) {
    const int size = (int)sets->kind;
    for (int i = 0; i < sets->a_count; i++)
        for (int j = 0; j < sets->b_count; j++)
            sets->distances[i * sets->b_count + j] =
                distance_between(sets->kind, sets->a + i * size, sets->b + j * size);
}

static Sets make_sets(MatchKind kind, int a_count, int b_count) {
    const int size = (int)kind;
    Sets sets = {kind,
                 a_count,
                 b_count,
                 test_host_array((size_t)a_count + 1, kind),
                 test_host_array((size_t)b_count + 1, kind),
                 test_host_array((size_t)(a_count * b_count) + 1, sizeof(int))};
    for (int i = 0; i < a_count; i++)
        fill_descriptor(&sets, sets.a + i * size, sets.a, i);
    for (int i = 0; i < b_count; i++)
        fill_descriptor(&sets, sets.b + i * size, sets.a, a_count);
    measure(&sets);
    return sets;
}

// The first of the least of `count` values that lie `step` apart.
static int find_least(const int *values, int count, int step, int skipped) {
    int best = MATCH_NONE;
    for (int i = 0; i < count; i++)
        if (i != skipped && (best == MATCH_NONE || values[i * step] < values[best * step]))
            best = i;
    return best;
}

static Match expected_match(const Sets *sets, const MatchParams *params, int index) {
    const Match none = {MATCH_NONE, 0};
    const int *row = sets->distances + index * sets->b_count;
    const int best = find_least(row, sets->b_count, 1, MATCH_NONE);
    const int next = find_least(row, sets->b_count, 1, best);
    if (best == MATCH_NONE)
        return none;
    const double power = sets->kind == MATCH_128_BYTES ? 2 : 1,
                 tenths = round(10.0 * params->ratio);
    if (tenths < 10 && next != MATCH_NONE &&
        row[best] * pow(10, power) >= row[next] * pow(tenths, power))
        return none;
    if (params->max_distance > 0 && row[best] > pow(params->max_distance, power))
        return none;
    if (params->cross_check &&
        find_least(sets->distances + best, sets->a_count, sets->b_count, MATCH_NONE) != index)
        return none;
    return (Match){best, (uint32_t)row[best]};
}

static MatchSet upload(Device *device, MatchKind kind, const uint8_t *bytes, int count) {
    return (MatchSet){count ? test_upload(device, bytes, (size_t)count, kind) : NULL, count};
}

static void test_params(Device *device, const Sets *sets, MatchParams params) {
    check_context("%d bytes, %d x %d, ratio %g, cross-check %d", sets->kind, sets->a_count,
                  sets->b_count, params.ratio, params.cross_check);
    Error error;
    const size_t count = (size_t)sets->a_count;
    const size_t capacity = sets->a_count > sets->b_count ? count : (size_t)sets->b_count;
    MatchPlan *plan = match_create(device, &params, sets->kind, capacity, &error);
    CHECK(plan, "%s", error.text);
    match_find(plan, upload(device, sets->kind, sets->a, sets->a_count),
               upload(device, sets->kind, sets->b, sets->b_count));
    CHECK(device_wait(device, &error), "%s", error.text);
    const Match *got = count ? test_download(device, match_result(plan), count, sizeof *got) : NULL;
    for (int i = 0; i < sets->a_count; i++) {
        const Match expected = expected_match(sets, &params, i);
        CHECK(got[i].partner == expected.partner && got[i].distance == expected.distance,
              "%d has partner %d at %u, expected %d at %u", i, got[i].partner, got[i].distance,
              expected.partner, expected.distance);
    }
    match_destroy(plan);
}

static void test_counts(Device *device, MatchKind kind, int a_count, int b_count) {
    const Sets sets = make_sets(kind, a_count, b_count);
    test_params(device, &sets, (MatchParams){.ratio = 1, .cross_check = true});
    test_params(device, &sets,
                (MatchParams){.ratio = 0.8f, .max_distance = kind == MATCH_128_BYTES ? 700 : 90});
}

// All ones against all zeros, each way: the ends of the range that a key must hold.
static void test_farthest(Device *device, MatchKind kind) {
    for (int ones_first = 0; ones_first < 2; ones_first++) {
        Sets sets = make_sets(kind, 2, 1 + ones_first);
        memset(sets.a, ones_first ? 255 : 0, 2 * (size_t)kind);
        memset(sets.b, ones_first ? 0 : 255, 2 * (size_t)kind);
        measure(&sets);
        test_params(device, &sets, (MatchParams){.ratio = 1, .cross_check = true});
        test_params(device, &sets, (MatchParams){.ratio = 0.8f});
    }
}

// The picture's sides serve as the sets' sizes.
void test_size(Device *device, int width, int height) {
    static const MatchKind kinds[] = {MATCH_256_BITS, MATCH_512_BITS, MATCH_128_BYTES};
    enum { SEVERAL_TILES_A_PART = 4400 };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        test_counts(device, kinds[i], width, height);
        if (width > 1)
            continue;
        test_counts(device, kinds[i], 0, 5);
        test_counts(device, kinds[i], 5, 0);
        test_farthest(device, kinds[i]);
    }
    if (width == 1) {
        test_counts(device, MATCH_256_BITS, 20, SEVERAL_TILES_A_PART);
        test_counts(device, MATCH_256_BITS, SEVERAL_TILES_A_PART, 20);
    }
}
