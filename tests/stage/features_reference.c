#include "tests/stage/features_reference.h"

#include "tests/support/stage_test.h"

#include <stdlib.h>

typedef struct {
    Keypoint *points;
    int count;
} PointList;

static int sample(const FeatureLevel *level, int x, int y) {
    return level->samples[pixel_index(clamp_int(x, 0, level->width - 1),
                                      clamp_int(y, 0, level->height - 1), level->stride)];
}

static FeatureLevel new_level(int width, int height) {
    return (FeatureLevel){test_host_array(pixel_index(0, height, width), sizeof(LevelSample)),
                          width, height, width};
}

static FeatureLevel import_frame(const Frame *frame) {
    const FeatureLevel level = new_level(frame->width, frame->height);
    for (int y = 0; y < level.height; y++)
        for (int x = 0; x < level.width; x++)
            level.samples[pixel_index(x, y, level.width)] =
                (LevelSample)(fminf(fmaxf(frame_sample(frame, x, y), 0), 255) * 128 + 0.5f);
    return level;
}

// The centre of pixel `at` in 256ths of a pixel of the larger level, by a step with 32 fraction
// bits.
static int source_position(int at, int larger, int smaller) {
    const double step = ldexp(floor(ldexp((double)larger / smaller, 32)), -32);
    return (int)lround(256 * ((at + 0.5) * step - 0.5));
}

static int blend(int first, int second, int position) {
    return (first * (256 - position % 256) + second * (position % 256) + 128) / 256;
}

static FeatureLevel shrink(const FeatureLevel *from, int width, int height) {
    const FeatureLevel level = new_level(width, height);
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            const int u = source_position(x, from->width, width);
            const int v = source_position(y, from->height, height);
            int columns[2];
            for (int i = 0; i < 2; i++)
                columns[i] = blend(sample(from, u / 256 + i, v / 256),
                                   sample(from, u / 256 + i, v / 256 + 1), v);
            level.samples[pixel_index(x, y, width)] = (LevelSample)blend(columns[0], columns[1], u);
        }
    }
    return level;
}

static int fast_score(const FeatureLevel *level, int x, int y) {
    static const int ring_x[16] = {0, 1, 2, 3, 3, 3, 2, 1, 0, -1, -2, -3, -3, -3, -2, -1};
    int differences[16 + 8], score = 0;
    for (int i = 0; i < 16 + 8; i++)
        differences[i] =
            sample(level, x + ring_x[i % 16], y + ring_x[(i + 12) % 16]) - sample(level, x, y);
    for (int start = 0; start < 16; start++) {
        int least = INT32_MAX, most = INT32_MIN;
        for (int i = start; i < start + 9; i++) {
            least = min_int(least, differences[i]);
            most = max_int(most, differences[i]);
        }
        score = max_int(score, max_int(least, -most));
    }
    return score;
}

static bool is_peak(const float *score, ptrdiff_t stride) {
    for (int i = 0; i < 9; i++) {
        const float other = score[(i / 3 - 1) * stride + i % 3 - 1];
        if (*score < other || (*score == other && i < 4))
            return false;
    }
    return true;
}

static float window_weight(const FeaturesParams *params, int offset) {
    static const float binomials[][4] = {{2, 1}, {6, 4, 1}, {20, 15, 6, 1}};
    return params->detector == FEATURES_FAST
               ? 1
               : binomials[params->harris_window / 2 - 1][abs(offset)];
}

static float harris(const FeatureLevel *level, int x, int y, const FeaturesParams *params) {
    const int half = params->harris_window / 2;
    float sums[3] = {0}, total_weight = 0;
    for (int u = x - half; u <= x + half; u++) {
        float column[3] = {0};
        for (int v = y - half; v <= y + half; v++) {
            int dx = 0, dy = 0;
            for (int i = -1; i <= 1; i++) {
                dx += (2 - abs(i)) * (sample(level, u + 1, v + i) - sample(level, u - 1, v + i));
                dy += (2 - abs(i)) * (sample(level, u + i, v + 1) - sample(level, u + i, v - 1));
            }
            const float weight = window_weight(params, v - y);
            column[0] += weight * ((float)dx * (float)dx);
            column[1] += weight * ((float)dx * (float)dy);
            column[2] += weight * ((float)dy * (float)dy);
        }
        for (int i = 0; i < 3; i++)
            sums[i] += window_weight(params, u - x) * column[i];
        total_weight += window_weight(params, u - x);
    }
    const float gain = 8 * 255 * 128;
    for (int i = 0; i < 3; i++)
        sums[i] *= 1 / (gain * gain * (total_weight * total_weight));
    const float trace = sums[0] + sums[2];
    return sums[0] * sums[2] - sums[1] * sums[1] - params->harris_k * trace * trace;
}

// At 256ths of a pixel, which may be negative.
static int sample_between(const FeatureLevel *level, int u, int v) {
    int rows[2];
    for (int i = 0; i < 2; i++)
        rows[i] = blend(sample(level, u >> 8, (v >> 8) + i),
                        sample(level, (u >> 8) + 1, (v >> 8) + i), u & 255);
    return blend(rows[0], rows[1], v & 255);
}

static float centroid_angle(const FeatureLevel *level, const Keypoint *point,
                            const FeaturesParams *params) {
    const int patch = params->patch;
    double moment_x = 0, moment_y = 0;
    for (int dy = -patch / 2; dy <= patch / 2; dy++) {
        for (int dx = -patch / 2; dx <= patch / 2; dx++) {
            const double reach = (dx * dx + dy * dy) / (patch * patch / 4.0);
            if (reach >= 1)
                continue;
            const double weight = params->taper ? 12 * (1 - reach) * (1 - reach) : 1;
            const int grey = sample_between(level, 256 * (point->column + dx) + 2 * point->shift_x,
                                            256 * (point->row + dy) + 2 * point->shift_y);
            moment_x += round(dx * weight) * grey;
            moment_y += round(dy * weight) * grey;
        }
    }
    return (float)fmod(atan2(moment_y, moment_x) * 180 / M_PI + 360, 360);
}

static int by_rank(const void *first, const void *second) {
    const Keypoint *a = first, *b = second;
    if (a->response != b->response)
        return a->response > b->response ? -1 : 1;
    if (a->level != b->level)
        return a->level - b->level;
    return a->row != b->row ? a->row - b->row : a->column - b->column;
}

static int16_t vertex_shift(const float *peak, ptrdiff_t step) {
    const float rise = *peak - peak[-step], fall = *peak - peak[step];
    return (int16_t)lrintf(64 * ((rise - fall) / (rise + fall)));
}

// In reading order.
static PointList find_corners(const FeatureLevel *level, int border, const FeaturesParams *params) {
    const bool fast = params->detector == FEATURES_FAST;
    const size_t pixels = pixel_index(0, level->height, level->width);
    const float squared = (params->threshold / 255) * (params->threshold / 255);
    const float least = fast ? roundf(params->threshold * 128) : 0.0051f * squared * squared;
    float *scores = test_host_array(pixels, sizeof *scores);
    for (int y = border - 1; y <= level->height - border; y++)
        for (int x = border - 1; x <= level->width - border; x++)
            scores[pixel_index(x, y, level->width)] =
                fast ? (float)fast_score(level, x, y) : harris(level, x, y, params);
    PointList list = {test_host_array(pixels / 4, sizeof(Keypoint)), 0};
    for (int y = border; y < level->height - border; y++) {
        for (int x = border; x < level->width - border; x++) {
            const float *score = &scores[pixel_index(x, y, level->width)];
            if (*score <= least || !is_peak(score, level->width))
                continue;
            Keypoint *point = &list.points[list.count++];
            *point = (Keypoint){
                .response = harris(level, x, y, params), .column = (uint16_t)x, .row = (uint16_t)y};
            if (!fast) {
                point->shift_x = vertex_shift(score, 1);
                point->shift_y = vertex_shift(score, level->width);
            }
        }
    }
    return list;
}

static bool is_suppressed(const PointList *corners, int index, int radius) {
    const Keypoint *point = &corners->points[index];
    for (int step = -1; step <= 1; step += 2) {
        for (int i = index + step; i >= 0 && i < corners->count; i += step) {
            const Keypoint *other = &corners->points[i];
            const int dx = other->column - point->column, dy = other->row - point->row;
            if (abs(dy) >= radius)
                break;
            if (dx * dx + dy * dy < radius * radius && by_rank(other, point) < 0)
                return true;
        }
    }
    return false;
}

// Strongest first.
static PointList suppress(PointList corners, int radius) {
    PointList list = {test_host_array(corners.count + 1, sizeof(Keypoint)), 0};
    for (int i = 0; i < corners.count; i++)
        if (!is_suppressed(&corners, i, radius))
            list.points[list.count++] = corners.points[i];
    qsort(list.points, list.count, sizeof(Keypoint), by_rank);
    return list;
}

// Cuts the lists to `count` points in all.
static void share(const FeaturePyramid *pyramid, PointList *lists, int count) {
    int shares[FEATURES_MAX_LEVELS];
    for (int level = pyramid->count - 1; level >= 0; level--) {
        double sides = 0, own = pyramid->levels[level].width + pyramid->levels[level].height;
        for (int i = 0; i <= level; i++)
            sides += pyramid->levels[i].width + pyramid->levels[i].height;
        shares[level] = min_int((int)(count * own / sides), lists[level].count);
        count -= shares[level];
    }
    for (int level = 0; level < pyramid->count; level++) {
        lists[level].count = min_int(lists[level].count, shares[level] + count);
        count -= lists[level].count - shares[level];
    }
}

// Places the corners in the frame, and keeps those that the mask allows.
static PointList place(PointList corners, const FeaturePyramid *pyramid, int index,
                       const uint8_t *mask, int patch) {
    const FeatureLevel *frame = &pyramid->levels[0], *level = &pyramid->levels[index];
    const float scale_x = (float)frame->width / (float)level->width;
    const float scale_y = (float)frame->height / (float)level->height;
    PointList kept = {corners.points, 0};
    for (int i = 0; i < corners.count; i++) {
        Keypoint point = corners.points[i];
        point.level = index;
        point.x = ((float)point.column + (float)point.shift_x / 128 + 0.5f) * scale_x - 0.5f;
        point.y = ((float)point.row + (float)point.shift_y / 128 + 0.5f) * scale_y - 0.5f;
        point.size = (float)patch * (scale_x + scale_y) / 2;
        if (!mask || mask[lrintf(point.y) * frame->width + lrintf(point.x)])
            kept.points[kept.count++] = point;
    }
    return kept;
}

Features reference_features(const Frame *frame, const uint8_t *mask, const FeaturesParams *params) {
    Features features = {.count = test_host_array(1, sizeof(uint32_t))};
    FeaturePyramid *pyramid = &features.pyramid;
    PointList lists[FEATURES_MAX_LEVELS] = {0};
    const int border = max_int(
        params->patch / 2, params->detector == FEATURES_FAST ? 4 : params->harris_window / 2 + 2);
    for (int i = 0; i < params->levels; i++) {
        const int width = (int)lround(frame->width / pow(params->scale, i));
        const int height = (int)lround(frame->height / pow(params->scale, i));
        if (min_int(width, height) <= 2 * border)
            break;
        pyramid->levels[pyramid->count++] =
            i == 0 ? import_frame(frame) : shrink(&pyramid->levels[i - 1], width, height);
        const PointList corners = find_corners(&pyramid->levels[i], border, params);
        lists[i] = suppress(place(corners, pyramid, i, mask, params->patch), params->radius);
        features.capacity += lists[i].count;
    }
    if (params->count > 0)
        share(pyramid, lists, params->count);
    features.points = test_host_array(features.capacity + 1, sizeof(Keypoint));
    for (int level = 0; level < pyramid->count; level++) {
        for (int i = 0; i < lists[level].count; i++) {
            Keypoint *point = &features.points[(*features.count)++];
            *point = lists[level].points[i];
            point->angle = centroid_angle(&pyramid->levels[level], point, params);
        }
    }
    qsort(features.points, *features.count, sizeof(Keypoint), by_rank);
    return features;
}
