// A task sorts one level's strongest keys. The caller's thread then merges the levels.
#include "kernels/features/ranking_math.h"

enum { DIGIT_BITS = 8, DIGIT_VALUES = 1 << DIGIT_BITS, KEY_BITS = 64 };

static size_t digit_of(CornerKey key, int shift) {
    return key >> shift & (DIGIT_VALUES - 1);
}

// One stable pass of a radix sort, greatest first.
static void sort_by_digit(const CornerKey *restrict keys, uint32_t count, int shift,
                          CornerKey *restrict sorted) {
    uint32_t places[DIGIT_VALUES] = {0};
    for (uint32_t i = 0; i < count; i++)
        places[digit_of(keys[i], shift)]++;
    uint32_t place = 0;
    for (int digit = DIGIT_VALUES - 1; digit >= 0; digit--) {
        const uint32_t size = places[digit];
        places[digit] = place;
        place += size;
    }
    for (uint32_t i = 0; i < count; i++)
        sorted[places[digit_of(keys[i], shift)]++] = keys[i];
}

// Keeps the `wanted` greatest keys, and those few that start with the same bits as the last of
// them. Returns how many that is.
static uint32_t drop_weak(CornerKey *keys, uint32_t count, uint32_t wanted) {
    enum { LEAD_BITS = 12, SHIFT = KEY_BITS - LEAD_BITS };
    uint32_t sizes[1 << LEAD_BITS] = {0}, kept = 0;
    for (uint32_t i = 0; i < count; i++)
        sizes[keys[i] >> SHIFT]++;
    size_t least = COUNT_OF(sizes);
    for (uint32_t above = 0; above < wanted;)
        above += sizes[--least];
    for (uint32_t i = 0; i < count; i++) {
        keys[kept] = keys[i];
        kept += keys[i] >> SHIFT >= least;
    }
    return kept;
}

typedef struct {
    const FeaturesJob *job;
    const uint32_t *shares;
} SortJob;

static void sort_lists(const void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const SortJob *sort = context;
    for (size_t level = begin; level < end; level++) {
        const CornerList *list = &sort->job->lists[level];
        const uint32_t count =
            drop_weak(list->keys, sort->job->list_lengths[level], sort->shares[level]);
        for (int shift = 0; shift < KEY_BITS; shift += 2 * DIGIT_BITS) {
            sort_by_digit(list->keys, count, shift, list->spare);
            sort_by_digit(list->spare, count, shift + DIGIT_BITS, list->keys);
        }
    }
}

void CPU_STAGE(features_select)(Device *device, const FeaturesJob *job) {
    const int levels = job->features.pyramid.count;
    uint32_t shares[FEATURES_MAX_LEVELS] = {0}, taken[FEATURES_MAX_LEVELS] = {0};
    const uint32_t count = share_count(job, shares);
    thread_pool_run(device->pool, levels, 1, sort_lists, &(SortJob){job, shares});
    for (uint32_t i = 0; i < count; i++) {
        int best_level = 0;
        uint32_t best_strength = 0; // below every corner's
        for (int level = 0; level < levels; level++) {
            const uint32_t strength = taken[level] < shares[level]
                                          ? corner_strength(job->lists[level].keys[taken[level]])
                                          : 0;
            best_level = strength > best_strength ? level : best_level;
            best_strength = strength > best_strength ? strength : best_strength;
        }
        job->features.points[i] =
            corner_to_keypoint(job, best_level, job->lists[best_level].keys[taken[best_level]++]);
    }
    *job->features.count = count;
}
