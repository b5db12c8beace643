#include "tests/stage/sgm_reference.h"

#include "tests/support/stage_test.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const SgmParams *params;
    const Frame *left;
    const uint8_t *mask, *right_mask;
    int width, height, count;
    uint8_t *costs;
    int *sums;
} Volumes;

static float clamped_sample(const Frame *frame, int x, int y) {
    return frame_sample(frame, clamp_int(x, 0, frame->width - 1),
                        clamp_int(y, 0, frame->height - 1));
}

static uint64_t census(SgmCensus kind, const Frame *frame, int x, int y) {
    uint64_t word = 0;
    if (kind == SGM_CENSUS_SYMMETRIC_9X7) {
        for (int i = 0; i < 31; i++)
            word = word << 1 | (clamped_sample(frame, x + i % 9 - 4, y + i / 9 - 3) >
                                clamped_sample(frame, x - i % 9 + 4, y - i / 9 + 3));
        return word;
    }
    for (int dy = -2; dy <= 2; dy++)
        for (int dx = -2; dx <= 2; dx++)
            word = word << 1 | (clamped_sample(frame, x + dx, y + dy) > frame_sample(frame, x, y));
    if (kind == SGM_CENSUS_5X5)
        return word;
    static const float sizes[] = {2.5f, 8, 20, 48};
    float sobel = 0;
    for (int dy = -1; dy <= 1; dy++)
        sobel += (float)(2 - abs(dy)) *
                 (clamped_sample(frame, x + 1, y + dy) - clamped_sample(frame, x - 1, y + dy));
    for (int i = 0; i < 4; i++)
        word = word << 2 | (sobel > sizes[i]) << 1 | (sobel > -sizes[i]);
    return word;
}

static size_t cell(const Volumes *v, int x, int y) {
    return pixel_index(x, y, v->width) * (size_t)v->count;
}

static bool counts(const Volumes *v, int x, int y) {
    return x >= 0 && x < v->width && y >= 0 && y < v->height &&
           (!v->mask || v->mask[pixel_index(x, y, v->width)]);
}

static void find_costs(const Volumes *v, const Frame *right) {
    const SgmCensus kind = v->params->census;
    const int neutral = kind == SGM_CENSUS_5X5 ? 8 : kind == SGM_CENSUS_5X5_GRADIENT ? 9 : 10;
    uint64_t *right_row = test_host_array((size_t)v->width, sizeof *right_row);
    for (int y = 0; y < v->height; y++) {
        for (int x = 0; x < v->width; x++)
            right_row[x] = census(kind, right, x, y);
        for (int x = 0; x < v->width; x++) {
            const uint64_t word = census(kind, v->left, x, y);
            for (int d = 0; d < v->count; d++) {
                const int right_x = x - v->params->min_disparity - d;
                v->costs[cell(v, x, y) + d] = right_x >= 0 && right_x < v->width
                                                  ? __builtin_popcountll(word ^ right_row[right_x])
                                                  : neutral;
            }
        }
    }
}

static void add_path(const Volumes *v, int x, int y, int dx, int dy) {
    const SgmParams *params = v->params;
    int last[SGM_MAX_DISPARITIES] = {0}, next[SGM_MAX_DISPARITIES] = {0};
    for (int p2 = 0, least = 0; counts(v, x, y); x += dx, y += dy) {
        int next_least = INT32_MAX;
        for (int d = 0; d < v->count; d++) {
            int best = min_int(last[d], least + p2);
            if (d > 0)
                best = min_int(best, last[d - 1] + params->p1);
            if (d + 1 < v->count)
                best = min_int(best, last[d + 1] + params->p1);
            next[d] = v->costs[cell(v, x, y) + d] + best - least;
            next_least = min_int(next_least, next[d]);
            v->sums[cell(v, x, y) + d] += next[d];
        }
        for (int d = 0; d < v->count; d++)
            last[d] = next[d];
        least = next_least;
        const float step = fabsf(floorf(frame_sample(v->left, x, y) + 0.5f) -
                                 floorf(clamped_sample(v->left, x + dx, y + dy) + 0.5f));
        p2 = max_int(params->p1, (int)((float)params->p2 / (1 + params->edge_gain * step)));
    }
}

static void add_paths(const Volumes *v) {
    static const int directions[][2] = {{1, 0}, {-1, 0},  {0, 1},  {0, -1},
                                        {1, 1}, {-1, -1}, {1, -1}, {-1, 1}};
    for (int i = 0; i < (v->params->paths == SGM_PATHS_8 ? 8 : 4); i++)
        for (int y = 0; y < v->height; y++)
            for (int x = 0; x < v->width; x++)
                if (!counts(v, x - directions[i][0], y - directions[i][1]))
                    add_path(v, x, y, directions[i][0], directions[i][1]);
}

static float left_winner(const SgmParams *params, const int *sums, float *confidence) {
    int best = 0, rival = -1;
    for (int d = 0; d < params->disparities; d++)
        best = sums[d] < sums[best] ? d : best;
    for (int d = 0; d < params->disparities; d++)
        if (abs(d - best) > 1 && (rival < 0 || sums[d] < rival))
            rival = sums[d];
    *confidence = rival < 0 ? 1 : rival == 0 ? 0 : 1 - (float)sums[best] / (float)rival;
    if (params->uniqueness < 1 && rival >= 0 &&
        (float)sums[best] >= params->uniqueness * (float)rival)
        return INFINITY;
    float offset = 0;
    if (params->subpixel != SGM_SUBPIXEL_NONE && best > 0 && best + 1 < params->disparities) {
        const float below = (float)(sums[best - 1] - sums[best]),
                    above = (float)(sums[best + 1] - sums[best]);
        offset =
            (below - above) /
            (2 * (params->subpixel == SGM_SUBPIXEL_PARABOLA ? below + above : fmaxf(below, above)));
    }
    return (float)(params->min_disparity + best) + offset;
}

static float right_winner(const Volumes *v, int right_x, int y) {
    float disparity = INFINITY;
    for (int d = 0, least = INT32_MAX; d < v->count; d++) {
        const int x = right_x + v->params->min_disparity + d;
        if (counts(v, x, y) && v->sums[cell(v, x, y) + d] < least) {
            least = v->sums[cell(v, x, y) + d];
            disparity = (float)(x - right_x);
        }
    }
    return disparity;
}

static int compare_floats(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static float median_at(const Volumes *v, const float *map, int x, int y) {
    if (!v->params->median)
        return map[pixel_index(x, y, v->width)];
    float window[9];
    for (int i = 0; i < 9; i++)
        window[i] = map[pixel_index(clamp_int(x + i % 3 - 1, 0, v->width - 1),
                                    clamp_int(y + i / 3 - 1, 0, v->height - 1), v->width)];
    qsort(window, 9, sizeof *window, compare_floats);
    return window[4];
}

static float checked_disparity(const Volumes *v, const float *left, const float *right, int x,
                               int y) {
    const float disparity = counts(v, x, y) ? median_at(v, left, x, y) : INFINITY;
    if (isinf(disparity))
        return disparity;
    const float whole = ceilf(disparity - 0.5f);
    const int right_x = x - (int)whole;
    if (right_x < 0 || right_x >= v->width)
        return disparity;
    if (v->right_mask && !v->right_mask[pixel_index(right_x, y, v->width)])
        return INFINITY;
    const bool disputed =
        v->params->lr_tolerance >= 0 &&
        fabsf(median_at(v, right, right_x, y) - whole) > (float)v->params->lr_tolerance;
    return disputed ? INFINITY : disparity;
}

void reference_despeckle(const SgmParams *params, int width, int height, ReferenceMaps maps) {
    const size_t pixels = pixel_index(0, height, width);
    bool *seen = test_host_array(pixels, sizeof *seen);
    int *region = test_host_array(pixels, sizeof *region);
    for (int seed = 0; seed < (int)pixels; seed++) {
        if (seen[seed])
            continue;
        int size = 0;
        seen[region[size++] = seed] = true;
        for (int i = 0; i < size; i++) {
            for (int side = 0; side < 4; side++) {
                const int x = region[i] % width + (side == 0) - (side == 1);
                const int y = region[i] / width + (side == 2) - (side == 3), next = y * width + x;
                if (x >= 0 && x < width && y >= 0 && y < height && !seen[next] &&
                    fabsf(maps.disparity[next] - maps.disparity[region[i]]) <= params->speckle_step)
                    seen[region[size++] = next] = true;
            }
        }
        for (int i = 0; size < params->speckle_size && i < size; i++) {
            maps.disparity[region[i]] = INFINITY;
            maps.confidence[region[i]] = 0;
        }
    }
}

static float weighted_median(const Frame *left, const float *disparity, int x, int y) {
    float taps[25][2], total = 0;
    size_t count = 0;
    for (int j = max_int(y % 2, y - 4); j <= min_int(left->height - 1, y + 4); j += 2) {
        for (int i = max_int(x % 2, x - 4); i <= min_int(left->width - 1, x + 4); i += 2) {
            const float step = fabsf(floorf(frame_sample(left, i, j) + 0.5f) -
                                     floorf(frame_sample(left, x, y) + 0.5f));
            taps[count][0] = disparity[pixel_index(i, j, left->width)];
            taps[count][1] = isinf(taps[count][0]) ? 0 : fmaxf(0, 20 - step);
            total += taps[count++][1];
        }
    }
    qsort(taps, count, sizeof *taps, compare_floats);
    float passed = 0;
    for (size_t i = 0; i < count; i++) {
        passed += taps[i][1];
        if (2 * passed >= total)
            return taps[i][0];
    }
    return INFINITY;
}

static void apply_edge_median(const Frame *left, ReferenceMaps maps) {
    const size_t pixels = pixel_index(0, left->height, left->width);
    float *before =
        memcpy(test_host_array(pixels, sizeof(float)), maps.disparity, pixels * sizeof(float));
    for (int i = 0; i < (int)pixels; i++) {
        const float median = weighted_median(left, before, i % left->width, i / left->width);
        if (!isinf(before[i]) && (median < before[i] - 1 || median > before[i] + 1)) {
            maps.disparity[i] = median;
            maps.confidence[i] = 0;
        }
    }
}

static float first_known(const float *row, int x, int direction, int width) {
    while (x >= 0 && x < width && isinf(row[x]))
        x += direction;
    return x >= 0 && x < width ? row[x] : INFINITY;
}

void reference_fill(const SgmParams *params, int width, int height, const uint8_t *mask,
                    float *disparity) {
    float *filled = test_host_array(pixel_index(0, height, width), sizeof *filled);
    for (int i = 0; i < width * height; i++) {
        const float *row = disparity + i / width * width;
        filled[i] =
            fminf(first_known(row, i % width, -1, width), first_known(row, i % width, 1, width));
    }
    for (int y = 0; y < height; y++) {
        int source = -1;
        for (int other = 0; other < height; other++)
            if (!isinf(filled[other * width]) && (source < 0 || abs(other - y) < abs(source - y)))
                source = other;
        for (int x = 0; x < width; x++)
            if (!mask || mask[y * width + x])
                disparity[y * width + x] =
                    source < 0 ? (float)params->min_disparity : filled[source * width + x];
    }
}

ReferenceMaps reference_sgm(const SgmParams *params, const Frame *left, const Frame *right,
                            const uint8_t *mask, const uint8_t *right_mask) {
    const int width = left->width, height = left->height;
    const size_t pixels = pixel_index(0, height, width),
                 cells = pixels * (size_t)params->disparities;
    const Volumes v = {params,
                       left,
                       mask,
                       right_mask,
                       width,
                       height,
                       params->disparities,
                       check_allocate(cells, 1),
                       check_allocate(cells, sizeof(int))};
    find_costs(&v, right);
    add_paths(&v);

    const ReferenceMaps maps = {test_host_array(pixels, sizeof(float)),
                                test_host_array(pixels, sizeof(float))};
    float *left_map = test_host_array(pixels, sizeof(float)),
          *right_map = test_host_array(pixels, sizeof(float));
    for (int i = 0; i < (int)pixels; i++) {
        const int x = i % width, y = i / width;
        left_map[i] = counts(&v, x, y)
                          ? left_winner(params, v.sums + cell(&v, x, y), &maps.confidence[i])
                          : INFINITY;
        right_map[i] = right_winner(&v, x, y);
    }
    for (int i = 0; i < (int)pixels; i++) {
        maps.disparity[i] = checked_disparity(&v, left_map, right_map, i % width, i / width);
        maps.confidence[i] = isinf(maps.disparity[i]) ? 0 : maps.confidence[i];
    }
    free(v.costs);
    free(v.sums);
    if (params->speckle_size > 1)
        reference_despeckle(params, width, height, maps);
    if (params->edge_median)
        apply_edge_median(left, maps);
    if (params->fill)
        reference_fill(params, width, height, mask, maps.disparity);
    return maps;
}
