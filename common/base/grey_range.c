// A percentile cannot tell a dead line from a field of stars, as both hold a few pixels in a
// thousand. Their shapes can, so the picture is judged in blocks of 2x2 pixels:
//
// 1. A block is as bright as its darkest sample, and as dark as its brightest. So no lone pixel and
//    no thin line decides. Nor does a block that repeats its extreme value, as it touches fill,
//    saturation or a dead band; nor the picture's rim, where overscan and telemetry lie.
// 2. The outermost few blocks are glints, or clusters of faulty pixels. The rest span the core.
// 3. Where the ground is mere noise, those few are all that there is to see. They widen the core,
//    as long as the noise stays visible.
// 4. The range ends at the last samples near the core, so an ordinary picture is not clipped.
#include "common/base/grey_range.h"

#include "common/base/hash.h"

#include <stdlib.h>
#include <string.h>

enum {
    BLOCKS_PER_OUTLIER = 2000,
    BLOCKS_PER_HOT_SPOT = 200,
    BLOCKS_PER_HOT_PIXEL = 250,
    LEAST_OUTLIERS = 8,
    LEAST_HOT_PIXELS = 32,
    MOST_OUTLIERS = 1000,
    SIDE_PER_RIM = 64,
    LONE_RATIO = 4,    // a lone sample is this much further from its block than the rest spread
    NOISE_REACH = 128, // in spreads of a block, which are two sigmas: a sigma is then one level
    SCENE_REACH = 48,  // likewise, for a hot spot that leaves no gap

    PROBES = 512, // blocks that vary, to tell the kind of ground by
    MOST_TRIES = 16 * PROBES,
    NEAR = 3, // the distances at which each is compared with other blocks, along both axes
    FAR = 16,
    SMOOTH_PERCENT = 40, // of probes differ more from the near block than within; 21 in white noise
    SCENE_PERCENT = 58,  // of probes differ more from the far block than the near; 50 in any noise

    ENOUGH_BLOCKS = 1 << 16, // to judge a scene by
    RUN = 256,               // blocks of a row that are worked on at once
    ROW_SHUFFLE = 104729,    // a prime above any height
};

// How near the core a sample must be: in its widths or, if that is more, in spreads of a block.
static const float CORE_MARGIN = 0.5F, GRAIN_MARGIN = 2;

// The gap that parts a hot spot from the rest, in widths of the rest. Stars fade into their ground,
// but a few of them still leave gaps.
static const float GAP_IN_SCENE = 2, GAP_IN_NOISE = 8;

enum { BRIGHT, DARK, ENDS }; // the dark end is handled as the bright end of the negated samples

typedef struct {
    const Image *image;
    const uint8_t *mask;
} Picture;

// The samples of a block in rising order. All are NaN if one is.
typedef struct {
    float least, low, high, most;
} Block;

// What most of the picture shows. Resampling and demosaicing make noise smooth.
typedef struct {
    enum { WHITE_NOISE, SMOOTH_NOISE, SCENE } kind;
    Block typical; // of median spread; NaN where none was found to vary
} Ground;

// The largest values offered, in falling order.
typedef struct {
    size_t count, capacity;
    float values[MOST_OUTLIERS + 1];
} Ranking;

typedef struct {
    Ranking blocks[ENDS], lone_samples[ENDS];
    size_t block_counts[ENDS]; // that have a say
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

static float block_spread(Block block) {
    return block.most - block.least;
}

static int compare_spreads(const void *a, const void *b) {
    const float first = block_spread(*(const Block *)a), second = block_spread(*(const Block *)b);
    return (first > second) - (first < second);
}

// In white noise, the means of two blocks differ by less than the samples within one do. In a
// scene they differ the more, the further apart they are.
static Ground probe_ground(const Picture *picture) {
    const Image *image = picture->image;
    const size_t columns = image->width - 1, rows = image->height - 1;
    Block probes[PROBES];
    size_t count = 0, smooth = 0, growing = 0;
    for (size_t i = 0; i < MOST_TRIES && count < PROBES && columns * rows > 0; i++) {
        const uint64_t lot = hash_number(0, i);
        const size_t x = (uint32_t)lot % columns, y = (lot >> 32) % rows;
        const size_t channel = i % image->channels;
        const Block here = block_at(picture, channel, x, y);
        if (!(block_spread(here) > 0))
            continue;
        const Block near = block_at(picture, channel, (x + NEAR) % columns, (y + NEAR) % rows);
        const Block far = block_at(picture, channel, (x + FAR) % columns, (y + FAR) % rows);
        if (isnan(near.least) || isnan(far.least))
            continue;
        probes[count++] = here;
        // The odd factor keeps whole numbers from ties, which rounding would decide.
        const float to_near = 1.001F * fabsf(block_mean(near) - block_mean(here));
        smooth += 2 * to_near > block_spread(here);
        growing += fabsf(block_mean(far) - block_mean(here)) > to_near;
    }
    if (count == 0)
        return (Ground){WHITE_NOISE, {NAN, NAN, NAN, NAN}};
    qsort(probes, count, sizeof *probes, compare_spreads);
    return (Ground){100 * smooth <= SMOOTH_PERCENT * count   ? WHITE_NOISE
                    : 100 * growing <= SCENE_PERCENT * count ? SMOOTH_NOISE
                                                             : SCENE,
                    probes[count / 2]};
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

static void count_blocks(const float *upper, const float *lower, size_t count, Census *census) {
    float keys[ENDS][RUN];
    unsigned brights = 0, darks = 0;
    for (size_t i = 0; i < count; i++) {
        const Block block = sort_block(upper + 2 * i, lower + 2 * i);
        keys[BRIGHT][i] = block.most > block.high ? block.least : NAN;
        keys[DARK][i] = block.least < block.low ? -block.most : NAN;
        brights += block.most > block.high;
        darks += block.least < block.low;
    }
    census->block_counts[BRIGHT] += brights;
    census->block_counts[DARK] += darks;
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

// One block in `per`, but at least `least`, and no more than a ranking holds.
static size_t share_of(size_t blocks, size_t per, size_t least) {
    const size_t share = blocks / per;
    return share < least ? least : share > MOST_OUTLIERS ? MOST_OUTLIERS : share;
}

// A tiny picture has fewer to spare.
static size_t count_outliers(size_t blocks) {
    const size_t spare = blocks / (4 * LEAST_OUTLIERS);
    return share_of(blocks, BLOCKS_PER_OUTLIER, spare < LEAST_OUTLIERS ? spare : LEAST_OUTLIERS);
}

static size_t count_hot_spot(size_t blocks) {
    return share_of(blocks, BLOCKS_PER_HOT_SPOT, count_outliers(blocks));
}

// Odd, so that a picture enlarged by repeating its pixels still has blocks that vary.
static size_t rim_of(size_t side) {
    return side > 1 ? side / SIDE_PER_RIM | 1 : 0;
}

static void start_census(Census *census, size_t blocks, Ground ground) {
    const size_t ranked = (ground.kind == WHITE_NOISE ? count_outliers : count_hot_spot)(blocks);
    for (int end = 0; end < ENDS; end++) {
        census->block_counts[end] = census->blocks[end].count = census->lone_samples[end].count = 0;
        census->blocks[end].capacity = ranked + 1;
        census->lone_samples[end].capacity =
            share_of(blocks, BLOCKS_PER_HOT_PIXEL, LEAST_HOT_PIXELS) + 1;
    }
}

// Rows come shuffled, since in their own order a gradient would enter every block in the rankings.
static void take_census(const Picture *picture, Ground ground, Census *census) {
    const Image *image = picture->image;
    const size_t left = rim_of(image->width), columns = image->width / 2 - left;
    const size_t top = rim_of(image->height), all_rows = image->height / 2 - top;
    const size_t enough_rows = ENOUGH_BLOCKS / (columns * image->channels + 1) + 1;
    const size_t rows = ground.kind == SCENE && enough_rows < all_rows ? enough_rows : all_rows;
    start_census(census, columns * rows * image->channels, ground);
    float upper[2 * RUN], lower[2 * RUN];
    for (size_t turn = 0; turn < rows * image->channels; turn++) {
        const size_t y = top + 2 * (turn * ROW_SHUFFLE % rows * all_rows / rows);
        for (size_t column = 0; column < columns; column += RUN) {
            const size_t count = columns - column < RUN ? columns - column : RUN;
            const size_t first = y * image->width + left + 2 * column;
            load(picture, turn / rows, first, 2 * count, upper);
            load(picture, turn / rows, first + image->width, 2 * count, lower);
            count_blocks(upper, lower, count, census);
            if (ground.kind == WHITE_NOISE)
                count_lone_samples(upper, lower, count, census);
        }
    }
}

// Goes outwards as far as rank `stop`, or to a gap of `gap` widths.
static float walk_outwards(const Census *census, int end, size_t stop, float gap) {
    const Ranking *own = &census->blocks[end], *other = &census->blocks[ENDS - 1 - end];
    const float other_end = other->count > 0 ? -other->values[other->count - 1] : INFINITY;
    for (size_t rank = count_hot_spot(census->block_counts[end]); rank > stop; rank--) {
        const float width = own->values[rank] - other_end;
        if (width > 0 && own->values[rank - 1] - own->values[rank] > gap * width)
            return own->values[rank];
    }
    return own->values[stop];
}

static float end_of_core(const Census *census, int end, Ground ground) {
    const Ranking *blocks = &census->blocks[end], *lone = &census->lone_samples[end];
    const size_t outliers = count_outliers(census->block_counts[end]);
    if (blocks->count == 0)
        return -INFINITY;
    const float spread = block_spread(ground.typical);
    if (ground.kind == SCENE)
        return least_of(blocks->values[count_hot_spot(census->block_counts[end])] +
                            SCENE_REACH * spread,
                        walk_outwards(census, end, outliers, GAP_IN_SCENE));
    float outermost = ground.kind == SMOOTH_NOISE ? walk_outwards(census, end, 0, GAP_IN_NOISE)
                                                  : blocks->values[0];
    // Many lone samples are particles or sharp stars, unless all are stuck at one value.
    if (lone->count == lone->capacity && ranking_bar(lone) < lone->values[0])
        outermost = most_of(outermost, ranking_bar(lone));
    return least_of(blocks->values[outliers] + NOISE_REACH * spread, outermost);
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
    const Ground ground = probe_ground(&picture);
    if (isnan(ground.typical.least)) // a line of samples, or a blank with a few specks at most
        return widen(&picture, (GreyRange){INFINITY, -INFINITY}, (GreyRange){-INFINITY, INFINITY});
    Census census;
    take_census(&picture, ground, &census);
    GreyRange core = {-end_of_core(&census, DARK, ground), end_of_core(&census, BRIGHT, ground)};
    if (grey_range_is_empty(core)) // a drawing with hard edges
        core = (GreyRange){ground.typical.least, ground.typical.most};
    const float margin = most_of(CORE_MARGIN * (core.white - core.black),
                                 GRAIN_MARGIN * block_spread(ground.typical));
    return widen(&picture, core, (GreyRange){core.black - margin, core.white + margin});
}
