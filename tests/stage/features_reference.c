#include "tests/stage/features_reference.h"

#include "tests/support/stage_test.h"

#include <stdlib.h>

typedef struct {
    Keypoint *points;
    int count;
} PointList;

static int sample(const FeatureLevel *level, int x, int y) {
    return level->samples[pixel_index(min_int(x, level->width - 1), min_int(y, level->height - 1),
                                      level->stride)];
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

static bool is_peak(const FeatureLevel *scores, int x, int y) {
    for (int i = 0; i < 9; i++) {
        const int lead = sample(scores, x, y) - sample(scores, x + i % 3 - 1, y + i / 3 - 1);
        if (lead < 0 || (lead == 0 && i < 4))
            return false;
    }
    return true;
}

static float harris(const FeatureLevel *level, int x, int y, const FeaturesParams *params) {
    const int half = params->harris_window / 2;
    float sums[3] = {0};
    for (int u = x - half; u <= x + half; u++) {
        float column[3] = {0};
        for (int v = y - half; v <= y + half; v++) {
            int dx = 0, dy = 0;
            for (int i = -1; i <= 1; i++) {
                dx += (2 - abs(i)) * (sample(level, u + 1, v + i) - sample(level, u - 1, v + i));
                dy += (2 - abs(i)) * (sample(level, u + i, v + 1) - sample(level, u + i, v - 1));
            }
            column[0] += (float)dx * (float)dx;
            column[1] += (float)dx * (float)dy;
            column[2] += (float)dy * (float)dy;
        }
        for (int i = 0; i < 3; i++)
            sums[i] += column[i];
    }
    const float gain = 8 * 255 * 128, area = (float)(params->harris_window * params->harris_window);
    for (int i = 0; i < 3; i++)
        sums[i] *= 1 / (gain * gain * area);
    const float trace = sums[0] + sums[2];
    return sums[0] * sums[2] - sums[1] * sums[1] - params->harris_k * trace * trace;
}

static float centroid_angle(const FeatureLevel *level, int x, int y, int patch) {
    double moment_x = 0, moment_y = 0;
    for (int dy = -patch / 2; dy <= patch / 2; dy++) {
        for (int dx = -patch / 2; dx <= patch / 2; dx++) {
            if (4 * (dx * dx + dy * dy) < patch * patch) {
                moment_x += dx * sample(level, x + dx, y + dy);
                moment_y += dy * sample(level, x + dx, y + dy);
            }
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

// In reading order.
static PointList find_corners(const FeatureLevel *level, int border, const FeaturesParams *params) {
    const FeatureLevel scores = new_level(level->width, level->height);
    for (int y = 3; y < level->height - 3; y++)
        for (int x = 3; x < level->width - 3; x++)
            scores.samples[pixel_index(x, y, scores.stride)] = (LevelSample)fast_score(level, x, y);
    PointList list = {
        test_host_array(pixel_index(0, level->height, level->width) / 4, sizeof(Keypoint)), 0};
    for (int y = border; y < level->height - border; y++)
        for (int x = border; x < level->width - border; x++)
            if (sample(&scores, x, y) > lroundf(params->threshold * 128) && is_peak(&scores, x, y))
                list.points[list.count++] = (Keypoint){.response = harris(level, x, y, params),
                                                       .column = (uint16_t)x,
                                                       .row = (uint16_t)y};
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

static Keypoint complete(Keypoint point, const FeaturePyramid *pyramid, int index, int patch) {
    const FeatureLevel *level = &pyramid->levels[index];
    const float scale_x = (float)pyramid->levels[0].width / (float)level->width;
    const float scale_y = (float)pyramid->levels[0].height / (float)level->height;
    point.level = index;
    point.x = ((float)point.column + 0.5f) * scale_x - 0.5f;
    point.y = ((float)point.row + 0.5f) * scale_y - 0.5f;
    point.size = (float)patch * (scale_x + scale_y) / 2;
    point.angle = centroid_angle(level, point.column, point.row, patch);
    return point;
}

Features reference_features(const Frame *frame, const FeaturesParams *params) {
    Features features = {.count = test_host_array(1, sizeof(uint32_t))};
    FeaturePyramid *pyramid = &features.pyramid;
    PointList lists[FEATURES_MAX_LEVELS] = {0};
    const int border = max_int(params->patch / 2, 4);
    for (int i = 0; i < params->levels; i++) {
        const int width = (int)lround(frame->width / pow(params->scale, i));
        const int height = (int)lround(frame->height / pow(params->scale, i));
        if (min_int(width, height) <= 2 * border)
            break;
        pyramid->levels[pyramid->count++] =
            i == 0 ? import_frame(frame) : shrink(&pyramid->levels[i - 1], width, height);
        lists[i] = suppress(find_corners(&pyramid->levels[i], border, params), params->radius);
        features.capacity += lists[i].count;
    }
    if (params->count > 0)
        share(pyramid, lists, params->count);
    features.points = test_host_array(features.capacity + 1, sizeof(Keypoint));
    for (int level = 0; level < pyramid->count; level++)
        for (int i = 0; i < lists[level].count; i++)
            features.points[(*features.count)++] =
                complete(lists[level].points[i], pyramid, level, params->patch);
    qsort(features.points, *features.count, sizeof(Keypoint), by_rank);
    return features;
}
