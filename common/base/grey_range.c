// A percentile cannot tell a dead line from a field of stars, as both hold a few pixels in a
// thousand. Their shapes can, so the picture is judged in blocks of 2x2 pixels:
//
// 1. A block is as bright as its darkest sample, and as dark as its brightest. So no lone pixel and
//    no thin line decides. Nor does a block of one value, which is fill, saturation or a dead band.
// 2. The outermost few blocks are glints, or clusters of faulty pixels. The rest span the core.
// 3. Where most of the picture is mere noise, those few are all that there is to see. They widen
//    the core, as long as the noise stays visible.
// 4. The range ends at the last samples near the core, so an ordinary picture is not clipped.
#include "common/base/grey_range.h"

#include "common/base/hash.h"

#include <stdlib.h>
#include <string.h>

enum {
    BLOCKS_PER_OUTLIER = 2000,
    LEAST_OUTLIERS = 8,
    LEAST_LONE_OUTLIERS = 32,
    MOST_OUTLIERS = 1000,
    BLOCKS_PER_HOT_SPOT = 200,
    HOT_SPOT_GAP = 2,    // in widths of the rest
    LONE_RATIO = 4,      // a lone sample is this much further from its block than the rest spread
    NOISE_REACH = 128,   // in spreads of a block, which are two sigmas: a sigma is then one level
    PROBES = 512,        // blocks that tell what kind of picture it is
    LEAST_PROBES = 16,   // that must vary for that
    PROBE_DISTANCE = 4,  // to the block that each is compared with, along both axes
    DETAIL_PERCENT = 40, // of probes see detail in a textured picture; in white noise, 21 do
    DRAWN_PERCENT = 25,  // of probes lie beside a block of one value in a drawn picture
    ENOUGH_BLOCKS = 1 << 16, // to judge a textured picture by
    RUN = 256,               // blocks of a row that are worked on at once
    ROW_SHUFFLE = 104729,    // a prime above any height
};

_Static_assert((ENOUGH_BLOCKS + 2 * IMAGE_MAX_SIDE) / BLOCKS_PER_HOT_SPOT <= MOST_OUTLIERS,
               "a ranking holds a hot spot");

// How near the core a sample must be: in its widths or, if that is more, in spreads of a block.
static const float CORE_MARGIN = 0.5F, GRAIN_MARGIN = 2;

enum { BRIGHT, DARK, ENDS }; // the dark end is handled as the bright end of the negated samples

typedef struct {
    const Image *image;
    const uint8_t *mask;
} Picture;

typedef struct {
    bool textured; // most of it shows detail above its noise
    bool drawn;    // free of noise, so that blocks of one value are part of the scene
    float spread;  // within a typical block
} Kind;

// The samples of a block in rising order. All are NaN if one is.
typedef struct {
    float least, low, high, most;
} Block;

// The largest values offered, in falling order.
typedef struct {
    size_t count, capacity;
    float values[MOST_OUTLIERS + 1];
} Ranking;

typedef struct {
    Ranking blocks[ENDS], lone_samples[ENDS];
    size_t block_count;
} Census;

static inline float least_of(float a, float b) {
    return a < b ? a : b;
}

static inline float most_of(float a, float b) {
    return a > b ? a : b;
}

// Samples of one channel, from pixel `first` on. One that has no say is NaN.
static void load(const Picture *picture, size_t channel, size_t first, size_t count,
                 float *restrict samples) {
    const Image *image = picture->image;
    if (image->channels == 1 && image->type == SAMPLE_U16 && !image->has_no_data) {
        for (size_t i = 0; i < count; i++)
            samples[i] = ((const uint16_t *)image->data)[first + i];
    } else if (image->channels == 1 && image->type == SAMPLE_F32) {
        for (size_t i = 0; i < count; i++)
            samples[i] = finite_or_nan(((const float *)image->data)[first + i]);
    } else {
        for (size_t i = 0; i < count; i++)
            samples[i] = image_datum(image, (first + i) * image->channels + channel);
    }
    for (size_t i = 0; picture->mask && i < count; i++)
        samples[i] = picture->mask[first + i] ? samples[i] : NAN;
}

static inline Block sort_block(const float *upper, const float *lower) {
    const float low_a = least_of(upper[0], upper[1]), high_a = most_of(upper[0], upper[1]);
    const float low_b = least_of(lower[0], lower[1]), high_b = most_of(lower[0], lower[1]);
    const float inner_a = most_of(low_a, low_b), inner_b = least_of(high_a, high_b);
    const float taint = 0 * upper[0] + 0 * upper[1] + 0 * lower[0] + 0 * lower[1];
    return (Block){least_of(low_a, low_b) + taint, least_of(inner_a, inner_b) + taint,
                   most_of(inner_a, inner_b) + taint, most_of(high_a, high_b) + taint};
}

static Block block_at(const Picture *picture, size_t channel, size_t x, size_t y) {
    float rows[2][2];
    for (size_t row = 0; row < 2; row++)
        load(picture, channel, (y + row) * picture->image->width + x, 2, rows[row]);
    return sort_block(rows[0], rows[1]);
}

static float block_mean(Block block) {
    return (block.least + block.low + block.high + block.most) / 4;
}

static int compare_floats(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

// In noise, the means of two blocks differ by less than the samples within one do.
static Kind probe_kind(const Picture *picture) {
    const Image *image = picture->image;
    const size_t span = PROBE_DISTANCE + 1;
    float spreads[PROBES];
    size_t varied = 0, detailed = 0, beside_flat = 0;
    for (size_t i = 0; i < PROBES && image->width > span && image->height > span; i++) {
        const uint64_t lot = hash_number(0, i);
        const size_t x = (uint32_t)lot % (image->width - span), channel = i % image->channels;
        const size_t y = (lot >> 32) % (image->height - span);
        const Block here = block_at(picture, channel, x, y);
        const Block there = block_at(picture, channel, x + PROBE_DISTANCE, y + PROBE_DISTANCE);
        const float spread = here.most - here.least;
        if (!(spread > 0) || isnan(there.least))
            continue;
        spreads[varied++] = spread;
        // The odd factor keeps whole numbers from ties, which rounding would decide.
        detailed += 2.01F * fabsf(block_mean(here) - block_mean(there)) > spread;
        beside_flat += there.least == there.most;
    }
    if (varied < LEAST_PROBES || 100 * beside_flat > DRAWN_PERCENT * varied)
        return (Kind){.drawn = true, .spread = INFINITY};
    qsort(spreads, varied, sizeof *spreads, compare_floats);
    return (Kind){100 * detailed > DETAIL_PERCENT * varied, .spread = spreads[varied / 2]};
}

static float ranking_bar(const Ranking *ranking) {
    return ranking->count == ranking->capacity ? ranking->values[ranking->count - 1] : -INFINITY;
}

// NaN is passed over. Few runs have a value to enter, so that is found out first.
static void ranking_offer(Ranking *ranking, const float *values, size_t count) {
    float bar = ranking_bar(ranking);
    int any = 0;
    for (size_t i = 0; i < count; i++)
        any |= values[i] > bar;
    for (size_t i = 0; any && i < count; i++) {
        if (!(values[i] > bar))
            continue;
        ranking->count += ranking->count < ranking->capacity;
        size_t place = 0;
        for (size_t end = ranking->count - 1; place < end;) {
            const size_t middle = (place + end) / 2;
            if (ranking->values[middle] >= values[i])
                place = middle + 1;
            else
                end = middle;
        }
        memmove(ranking->values + place + 1, ranking->values + place,
                (ranking->count - 1 - place) * sizeof *values);
        ranking->values[place] = values[i];
        bar = ranking_bar(ranking);
    }
}

static void count_blocks(const float *upper, const float *lower, size_t count, Kind kind,
                         Census *census) {
    const float least_spread = kind.drawn ? -1 : 0;
    float keys[ENDS][RUN];
    unsigned counted = 0;
    for (size_t i = 0; i < count; i++) {
        const Block block = sort_block(upper + 2 * i, lower + 2 * i);
        const bool counts = block.most - block.least > least_spread;
        keys[BRIGHT][i] = counts ? block.least : NAN;
        keys[DARK][i] = counts ? -block.most : NAN;
        counted += counts;
    }
    census->block_count += counted;
    for (int end = 0; end < ENDS; end++)
        ranking_offer(&census->blocks[end], keys[end], count);
}

static void count_lone_samples(const float *upper, const float *lower, size_t count,
                               Census *census) {
    float keys[ENDS][RUN];
    for (size_t i = 0; i < count; i++) {
        const Block b = sort_block(upper + 2 * i, lower + 2 * i);
        keys[BRIGHT][i] = b.most - b.high > LONE_RATIO * (b.high - b.least) ? b.most : NAN;
        keys[DARK][i] = b.low - b.least > LONE_RATIO * (b.most - b.low) ? -b.least : NAN;
    }
    for (int end = 0; end < ENDS; end++)
        ranking_offer(&census->lone_samples[end], keys[end], count);
}

// A tiny picture has fewer to spare.
static size_t count_outliers(size_t blocks) {
    const size_t share = blocks / BLOCKS_PER_OUTLIER, spare = blocks / (4 * LEAST_OUTLIERS);
    const size_t least = spare < LEAST_OUTLIERS ? spare : LEAST_OUTLIERS;
    return share < least ? least : share > MOST_OUTLIERS ? MOST_OUTLIERS : share;
}

// Rows come shuffled, since in their own order a gradient would enter every block in the rankings.
static void take_census(const Picture *picture, Kind kind, Census *census) {
    const Image *image = picture->image;
    const size_t columns = image->width / 2, all_rows = image->height / 2;
    const size_t enough_rows =
        kind.textured ? ENOUGH_BLOCKS / (columns * image->channels) + 1 : all_rows;
    const size_t rows = enough_rows < all_rows ? enough_rows : all_rows;
    const size_t blocks = columns * rows * image->channels, outliers = count_outliers(blocks);
    const size_t hot_spot = kind.textured ? blocks / BLOCKS_PER_HOT_SPOT : 0;
    census->block_count = 0;
    for (int end = 0; end < ENDS; end++) {
        census->blocks[end].count = census->lone_samples[end].count = 0;
        census->blocks[end].capacity = (hot_spot > outliers ? hot_spot : outliers) + 1;
        census->lone_samples[end].capacity =
            (outliers > LEAST_LONE_OUTLIERS ? outliers : LEAST_LONE_OUTLIERS) + 1;
    }
    float upper[2 * RUN], lower[2 * RUN];
    for (size_t turn = 0; turn < rows * image->channels; turn++) {
        const size_t y = 2 * (turn * ROW_SHUFFLE % rows * all_rows / rows), channel = turn / rows;
        for (size_t column = 0; column < columns; column += RUN) {
            const size_t count = columns - column < RUN ? columns - column : RUN;
            load(picture, channel, y * image->width + 2 * column, 2 * count, upper);
            load(picture, channel, (y + 1) * image->width + 2 * column, 2 * count, lower);
            count_blocks(upper, lower, count, kind, census);
            if (!kind.textured)
                count_lone_samples(upper, lower, count, census);
        }
    }
}

// A larger spot is passed over too, if a wide gap parts it from all else. Stars, which fade into
// their ground, leave none.
static size_t count_hot_spot(const Census *census, int end, size_t outliers) {
    const float *values = census->blocks[end].values;
    const size_t last = census->blocks[end].count - 1;
    const float other_end = -census->blocks[ENDS - 1 - end].values[last];
    for (size_t rank = last; rank > outliers; rank--)
        if (rank <= census->block_count / BLOCKS_PER_HOT_SPOT && values[rank] > other_end &&
            values[rank - 1] - values[rank] > HOT_SPOT_GAP * (values[rank] - other_end))
            return rank;
    return outliers;
}

static float end_of_core(const Census *census, int end, Kind kind) {
    const Ranking *blocks = &census->blocks[end], *lone = &census->lone_samples[end];
    if (blocks->count == 0)
        return -INFINITY;
    const size_t outliers = count_outliers(census->block_count);
    if (kind.textured)
        return blocks->values[count_hot_spot(census, end, outliers)];
    const float core = blocks->values[outliers];
    // Many lone samples are particles or sharp stars, unless all are stuck at one value.
    const float many = ranking_bar(lone);
    const bool are_scene = many > -INFINITY && (kind.drawn || many < lone->values[0]);
    const float outermost = are_scene ? most_of(blocks->values[0], many) : blocks->values[0];
    return least_of(outermost, core + NOISE_REACH * kind.spread);
}

// Widens `range` to all samples within `fence`. Few runs have one to add.
static GreyRange widen(const Picture *picture, GreyRange range, GreyRange fence) {
    const Image *image = picture->image;
    const size_t pixels = image->width * image->height;
    float samples[RUN];
    for (size_t channel = 0; channel < image->channels; channel++) {
        for (size_t first = 0; first < pixels; first += RUN) {
            const size_t count = pixels - first < RUN ? pixels - first : RUN;
            load(picture, channel, first, count, samples);
            int any = 0;
            for (size_t i = 0; i < count; i++)
                any |= (samples[i] < range.black) | (samples[i] > range.white);
            for (size_t i = 0; any && i < count; i++)
                if (samples[i] >= fence.black && samples[i] <= fence.white)
                    range = (GreyRange){least_of(samples[i], range.black),
                                        most_of(samples[i], range.white)};
        }
    }
    return range;
}

GreyRange grey_range_measure(const Image *image, const uint8_t *mask) {
    const Picture picture = {image, mask};
    const Kind kind = probe_kind(&picture);
    Census census;
    take_census(&picture, kind, &census);
    const GreyRange core = {-end_of_core(&census, DARK, kind), end_of_core(&census, BRIGHT, kind)};
    if (grey_range_is_empty(core)) // lone pixels and lines are all that it has
        return widen(&picture, (GreyRange){INFINITY, -INFINITY}, (GreyRange){-INFINITY, INFINITY});
    const float grain = kind.drawn ? 0 : GRAIN_MARGIN * kind.spread;
    const float margin = most_of(CORE_MARGIN * (core.white - core.black), grain);
    return widen(&picture, core, (GreyRange){core.black - margin, core.white + margin});
}
