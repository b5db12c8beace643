// Sums the paths through each pixel of a row, and picks the winners of both views. Every level of
// a left pixel votes for the right pixel that it matches; a tie keeps the earlier, lower level.
#include "kernels/sgm/spans_cpu.h"

enum { NO_COST = INT16_MAX }; // above any sum

// One pixel's states and votes.
typedef struct {
    const char *const *states;
    size_t offset;
    int path_count;
    uint16_t *vote_costs, *vote_levels;
} Ballot;

PORTABLE Winner make_winner(const int16_t *sums, int count, int level, int rival) {
    if (level < 0 || level >= count)
        __builtin_unreachable();
    return (Winner){(uint32_t)sums[level] << SGM_LEVEL_BITS | (uint32_t)level,
                    rival == NO_COST ? SGM_NO_CANDIDATE : (uint32_t)rival << SGM_LEVEL_BITS,
                    sums[max_int(level - 1, 0)], sums[min_int(level + 1, count - 1)]};
}

PORTABLE Winner choose_plainly(Ballot ballot, int count, bool wide) {
    int16_t sums[SGM_MAX_DISPARITIES], least = NO_COST, level = NO_COST, rival = NO_COST;
    uint16_t *restrict vote_costs = ballot.vote_costs, *restrict vote_levels = ballot.vote_levels;
    for (int d = 0; d < count; d++) {
        int sum = 0;
        for (int i = 0; i < ballot.path_count; i++) {
            const void *state = ballot.states[i] + ballot.offset;
            sum += wide ? ((const int16_t *)state)[d] : ((const uint8_t *)state)[d];
        }
        sums[d] = (int16_t)sum;
    }
    for (int16_t d = 0; d < (int16_t)count; d++) {
        const int16_t held = (int16_t)vote_costs[d];
        least = sums[d] < least ? sums[d] : least;
        vote_levels[d] = sums[d] < held ? (uint16_t)d : vote_levels[d];
        vote_costs[d] = (uint16_t)(sums[d] < held ? sums[d] : held);
    }
    for (int16_t d = 0; d < (int16_t)count; d++) {
        const int16_t candidate = (int16_t)(d | (sums[d] == least ? 0 : NO_COST));
        level = candidate < level ? candidate : level;
    }
    for (int16_t d = 0; d < (int16_t)count; d++) {
        const int16_t sum = (int16_t)(sums[d] | ((uint16_t)(d + 1 - level) <= 2 ? NO_COST : 0));
        rival = sum < rival ? sum : rival;
    }
    return make_winner(sums, count, level, rival);
}

#ifdef __AVX2__

PORTABLE int least_word(__m256i words) {
    const __m128i half =
        _mm_min_epu16(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));
    return _mm_extract_epi16(_mm_minpos_epu16(half), 0);
}

// In one pass: each of 16 lanes keeps its two least sums. The levels next to the winner lie in
// other lanes than it, so at most one sum of a lane is barred from being the rival.
PORTABLE Winner choose_by_vectors(Ballot ballot, int count, size_t levels) {
    enum { LANES = 16 };
    _Alignas(SGM_CPU_VECTOR) int16_t sums[SGM_MAX_DISPARITIES];
    const __m256i none = _mm256_set1_epi16(NO_COST),
                  last_level = _mm256_set1_epi16((short)(count - 1));
    __m256i level = _mm256_setr_epi16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    __m256i first = none, second = none, first_level = level;
    for (size_t d = 0; d < levels; d += LANES) {
        __m256i sum = _mm256_setzero_si256();
        for (int i = 0; i < ballot.path_count; i++)
            sum = _mm256_add_epi16(
                sum, _mm256_cvtepu8_epi16(
                         _mm_load_si128((const __m128i *)(ballot.states[i] + ballot.offset + d))));
        if (d + SGM_CPU_VECTOR >= levels)
            sum =
                _mm256_or_si256(sum, _mm256_and_si256(none, _mm256_cmpgt_epi16(level, last_level)));
        _mm256_store_si256((__m256i *)(sums + d), sum);

        __m256i *vote_costs = (__m256i *)(ballot.vote_costs + d),
                *vote_levels = (__m256i *)(ballot.vote_levels + d);
        const __m256i held = _mm256_loadu_si256(vote_costs);
        // Levels only rise from vote to vote, so a maximum does the work of a blend.
        _mm256_storeu_si256(
            vote_levels, _mm256_max_epi16(_mm256_loadu_si256(vote_levels),
                                          _mm256_and_si256(level, _mm256_cmpgt_epi16(held, sum))));
        _mm256_storeu_si256(vote_costs, _mm256_min_epi16(held, sum));

        first_level =
            _mm256_max_epi16(first_level, _mm256_and_si256(level, _mm256_cmpgt_epi16(first, sum)));
        second = _mm256_min_epi16(second, _mm256_max_epi16(first, sum));
        first = _mm256_min_epi16(first, sum);
        level = _mm256_add_epi16(level, _mm256_set1_epi16(LANES));
    }
    const __m256i losers = _mm256_cmpgt_epi16(first, _mm256_set1_epi16((short)least_word(first)));
    const int best = least_word(_mm256_or_si256(first_level, losers));
    const __m256i distance =
        _mm256_abs_epi16(_mm256_sub_epi16(first_level, _mm256_set1_epi16((short)best)));
    const __m256i rivals =
        _mm256_blendv_epi8(second, first, _mm256_cmpgt_epi16(distance, _mm256_set1_epi16(1)));
    return make_winner(sums, count, best, least_word(rivals));
}

#endif

PORTABLE Winner choose(Ballot ballot, int count, size_t levels, bool wide) {
#ifdef __AVX2__
    if (!wide)
        return choose_by_vectors(ballot, count, levels);
#endif
    (void)levels;
    return choose_plainly(ballot, count, wide);
}

PORTABLE void choose_left(const Paths *paths, int y, RowWinners row, int path_count, size_t levels,
                          bool wide) {
    const SgmParams params = paths->params;
    const uint16_t *guide = paths->cpu.guide + pixel_index(0, y, paths->width);
    const size_t width = (size_t)paths->width, origin = (size_t)paths->cpu.origin;
    for (size_t x = 0; x < width; x++) {
        float disparity = SGM_UNKNOWN, confidence = 0;
        if (guide[x] != GREY_OFF_PATHS) {
            const Ballot ballot = {row.states, x * levels * (wide ? 2 : 1), path_count,
                                   row.vote_costs + origin - x, row.vote_levels + origin - x};
            const Winner winner = choose(ballot, params.disparities, levels, wide);
            disparity = winner_disparity(&params, winner);
            confidence = row.confidence ? winner_confidence(winner) : 0;
        }
        row.disparity[x] = disparity;
        if (row.confidence)
            row.confidence[x] = confidence;
    }
}

PORTABLE void choose_left_of(const Paths *paths, int y, const RowWinners *row, int path_count) {
    if (paths->cpu.wide)
        choose_left(paths, y, *row, path_count, (size_t)paths->cpu.levels, true);
    else
        WITH_CONSTANT_LEVELS(paths, choose_left(paths, y, *row, path_count, levels, false));
}

void CPU_STAGE(row_choose)(const Paths *paths, int y, const RowWinners *row) {
    const int entries = paths->cpu.right_stride,
              mirror = paths->cpu.origin - paths->params.min_disparity;
    for (int i = 0; i < entries; i++) {
        row->vote_costs[i] = NO_COST;
        row->vote_levels[i] = 0;
    }
    if (paths->slopes == 1)
        choose_left_of(paths, y, row, 4);
    else
        choose_left_of(paths, y, row, 8);
    memset(row->right_winners, 0xff, (size_t)paths->width * sizeof *row->right_winners);
    const int end = min_int(paths->width, mirror + 1);
    for (int x = max_int(0, mirror - entries + 1); x < end; x++) {
        const uint32_t cost = row->vote_costs[mirror - x];
        row->right_winners[x] = cost << SGM_LEVEL_BITS | row->vote_levels[mirror - x] |
                                (cost == NO_COST ? SGM_NO_CANDIDATE : 0);
    }
}
