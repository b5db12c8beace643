// cv-lk: follows given points through a sequence of frames.
#include "common/base/memory.h"
#include "common/io/points.h"
#include "kernels/lk/lk.h"
#include "tools/support/runner.h"

#include <stdlib.h>

typedef struct {
    LkParams params;
    const char *points_path;
    LkTrack *given;
    size_t given_count;
} Settings;

typedef struct {
    Device *device;
    const Settings *settings;
    Lk *lk;
} Plan;

static const Option OPTIONS[] = {
    {.name = "points",
     .letter = 'P',
     .type = OPTION_TEXT,
     .offset = offsetof(Settings, points_path),
     .value = "FILE",
     .help = "the points to follow: x and y on each line, or a table; - is stdin"},
    {.name = "window",
     .type = OPTION_INT,
     .offset = offsetof(Settings, params.window),
     .value = "N",
     .help = "side of the window around a point, odd",
     .least = LK_MIN_WINDOW,
     .most = LK_MAX_WINDOW},
    {.name = "levels",
     .type = OPTION_INT,
     .offset = offsetof(Settings, params.levels),
     .value = "N",
     .help = "most pyramid levels, counting the frame itself",
     .least = 1,
     .most = LK_MAX_LEVELS},
    {.name = "iterations",
     .type = OPTION_INT,
     .offset = offsetof(Settings, params.iterations),
     .value = "N",
     .help = "most steps on a level",
     .least = 1,
     .most = LK_MAX_ITERATIONS},
    {.name = "epsilon",
     .type = OPTION_FLOAT,
     .offset = offsetof(Settings, params.epsilon),
     .value = "PIXELS",
     .help = "a step this short ends a level",
     .least = 0,
     .most = 10},
    {.name = "min-eigenvalue",
     .type = OPTION_FLOAT,
     .offset = offsetof(Settings, params.min_eigenvalue),
     .value = "X",
     .help = "a track with less texture than this ends as flat",
     .least = 0,
     .most = 100},
    {0},
};

static const Preset PRESETS[] = {
    {"default", "for now the same as classic", &LK_CLASSIC},
    {"classic", "Bouguet's tracker with its usual settings", &LK_CLASSIC},
    {0},
};

static const Format FORMATS[] = {FORMAT_TSV, FORMAT_UNKNOWN};

static const char *const STATUS_WORDS[] = {
    [LK_NEW] = "new",
    [LK_OK] = "ok",
    [LK_OUTSIDE] = "outside",
    [LK_FLAT] = "flat",
};

static bool configure(void *context, Pipeline *pipeline, Error *error) {
    const Settings *settings = context;
    if (!settings->points_path)
        return error_set(error, "no points to follow: give -P FILE, or try "
                                "cv-features a.png | cv-lk -P - a.png b.png");
    pipeline->side_input = settings->points_path;
    return lk_check_params(&settings->params, error);
}

static bool load(void *context, Error *error) {
    Settings *settings = context;
    Buffer list = {0};
    if (points_read_file(settings->points_path, &list, error)) {
        settings->given_count = list.size / sizeof(Point);
        settings->given = memory_allocate(settings->given_count, sizeof *settings->given, error);
    }
    const Point *points = (const Point *)list.data;
    for (size_t i = 0; settings->given && i < settings->given_count; i++)
        settings->given[i] = (LkTrack){points[i].x, points[i].y, 0, LK_NEW};
    buffer_free(&list);
    return settings->given != NULL;
}

static void unload(void *context) {
    free(((Settings *)context)->given);
}

static void *create(Device *device, const void *context, size_t width, size_t height,
                    Error *error) {
    const Settings *settings = context;
    Plan *plan = memory_allocate(1, sizeof *plan, error);
    if (!plan)
        return NULL;
    *plan =
        (Plan){device, settings,
               lk_create(device, &settings->params, width, height, settings->given_count, error)};
    if (!plan->lk) {
        free(plan);
        return NULL;
    }
    return plan;
}

static void destroy(void *context) {
    Plan *plan = context;
    lk_destroy(plan->lk);
    free(plan);
}

static bool begin(void *context, const Item *item, const StagedItem *staged, bool *replanned,
                  Error *error) {
    (void)staged, (void)replanned, (void)error;
    const Plan *plan = context;
    if (item->position == 0)
        lk_start(plan->lk, plan->settings->given);
    else
        lk_advance(plan->lk);
    return true;
}

static void prepare(void *context, int slot, const Frame *frame) {
    lk_prepare(((Plan *)context)->lk, slot, frame);
}

static void estimate(void *context, const StagedItem *staged) {
    lk_estimate(((Plan *)context)->lk, staged->slots[0], staged->slots[1]);
}

static bool fetch(void *context, Item *item, Error *error) {
    const Plan *plan = context;
    const size_t bytes = plan->settings->given_count * sizeof(LkTrack);
    if (bytes > 0) {
        void *tracks = buffer_extend(&item->records, bytes, error);
        if (!tracks)
            return false;
        device_download(plan->device, tracks, lk_tracks(plan->lk), bytes);
    }
    return device_wait(plan->device, error);
}

static bool write_rows(Buffer *out, size_t frame, const LkTrack *tracks, size_t count,
                       Error *error) {
    for (size_t id = 0; id < count; id++) {
        const LkTrack *track = &tracks[id];
        if (track->status != LK_GONE &&
            !buffer_printf(out, error, "%zu\t%zu\t%.4f\t%.4f\t%s\t%.3f\n", frame, id, track->x,
                           track->y, STATUS_WORDS[track->status], track->residual))
            return false;
    }
    return true;
}

static bool encode(const void *context, const Item *item, Encoding *encoding, Error *error) {
    const Settings *settings = context;
    const size_t count = settings->given_count;
    return buffer_printf(&encoding->header, error, "frame\tid\tx\ty\tstatus\tresidual\n") &&
           (item->position > 0 || write_rows(&encoding->body, 0, settings->given, count, error)) &&
           write_rows(&encoding->body, item->position + 1, (const LkTrack *)item->records.data,
                      count, error);
}

static const Tool TOOL = {
    .command =
        {
            .name = "cv-lk",
            .operands = "-P FILE FRAMES...",
            .summary = "Follows points through a sequence of frames by pyramidal Lucas-Kanade.\n"
                       "Writes a table: frame id x y status residual. The status is new, ok or,\n"
                       "in the last row of a track that ends, outside or flat.",
            .examples = "cv-features a.png | cv-lk -P - a.png b.png\n"
                        "cv-lk -P points.txt frames/ -o tracks.tsv\n"
                        "cv-lk -P points.txt --window 31 --levels 5 clip.y4m",
            .options = OPTIONS,
            .presets = PRESETS,
            .params_size = sizeof(LkParams),
            .formats = FORMATS,
            .least_operands = 1,
            .computes = true,
        },
    .grouping = GROUP_CONSECUTIVE,
    .stateful = true,
    .configure = configure,
    .load = load,
    .unload = unload,
    .create = create,
    .destroy = destroy,
    .begin = begin,
    .prepare = prepare,
    .estimate = estimate,
    .fetch = fetch,
    .encode = encode,
};

int main(int argc, char **argv) {
    Settings settings = {0};
    return runner_main(&TOOL, &settings, argc, argv);
}
