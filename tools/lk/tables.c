#include "tools/lk/tables.h"

#include "common/base/length.h"
#include "common/base/memory.h"
#include "common/io/text/table.h"

#include <stdlib.h>

enum {
    // Tracks are mostly right, so few samples find a model; this bounds the time where none exists.
    MOTION_SAMPLES = 2000,
    // A motion needs one in this many of the tracks that were not flat. Fewer can be false matches
    // that passed a scene cut together.
    TRACKS_PER_INLIER = 10,
};

static const char *const STATUS_WORDS[] = {
    [LK_NEW] = "new",           [LK_OK] = "ok",     [LK_OUTSIDE] = "outside",
    [LK_MASKED] = "masked",     [LK_FLAT] = "flat", [LK_RESIDUAL] = "residual",
    [LK_BACKWARD] = "backward",
};

// A sequence's first item has the rows of two frames, and every other those of one.
static bool encode_tracks(const TrackRow *rows, size_t count, size_t position, Encoding *encoding,
                          Error *error) {
    enum { COLUMNS = 6 };
    bool ok = buffer_printf(&encoding->header, error, "frame\tid\tx\ty\tstatus\tresidual\n");
    encoding->only_marks_place = count == 0 && position > 0;
    if (position == 0 && (count == 0 || rows[0].frame > 0))
        ok = ok && table_append_blank_row(&encoding->body, 0, COLUMNS, error);
    if (count == 0)
        return ok && table_append_blank_row(&encoding->body, position + 1, COLUMNS, error);
    for (size_t i = 0; ok && i < count; i++) {
        const LkTrack *track = &rows[i].track;
        ok = buffer_printf(&encoding->body, error, "%zu\t%zu\t%.4f\t%.4f\t%s\t%.3f\n",
                           rows[i].frame, rows[i].id, track->x, track->y,
                           STATUS_WORDS[track->status], track->residual);
    }
    return ok;
}

static bool fit_motion(const TrackerSettings *settings, const TrackRow *rows, size_t count,
                       Model *model, size_t *followed, Error *error) {
    PointPair *pairs = memory_allocate(count, sizeof *pairs, error);
    if (!pairs)
        return false;
    size_t lost = 0;
    *followed = 0;
    for (size_t i = 0; i < count; i++) {
        const LkTrack *track = &rows[i].track;
        lost += track->status == LK_RESIDUAL || track->status == LK_BACKWARD;
        if (track->status == LK_OK)
            pairs[(*followed)++] =
                (PointPair){rows[i].before.x, rows[i].before.y, track->x, track->y};
    }
    ModelParams params = MODEL_DEFAULT;
    params.kind = settings->motion;
    params.threshold = settings->motion_tolerance;
    params.max_samples = MOTION_SAMPLES;
    const bool ok = model_fit(&params, pairs, *followed, model, NULL, error);
    free(pairs);
    if (ok && model->status == MODEL_FOUND &&
        model->inlier_count * TRACKS_PER_INLIER < *followed + lost)
        *model = (Model){.status = MODEL_TOO_FEW};
    return ok;
}

// What a transform does at the frame's centre: its shift, and the turn and zoom nearest to its
// derivative there.
static bool append_summary(const double *m, const Image *frame, Buffer *out, Error *error) {
    const double x = (double)(frame->width - 1) / 2, y = (double)(frame->height - 1) / 2;
    const double depth = m[6] * x + m[7] * y + m[8];
    const double u = (m[0] * x + m[1] * y + m[2]) / depth, v = (m[3] * x + m[4] * y + m[5]) / depth;
    const double cosine = (m[0] - u * m[6] + m[4] - v * m[7]) / (2 * depth);
    const double sine = (m[3] - v * m[6] - m[1] + u * m[7]) / (2 * depth);
    return buffer_printf(out, error, "\t%.4f\t%.4f\t%.5f\t%.7f", u - x, v - y,
                         atan2(sine, cosine) * (180 / M_PI), length_of(cosine, sine));
}

static bool encode_motion(const Model *model, size_t followed, const Item *item, Encoding *encoding,
                          Error *error) {
    enum { NUMBERS = 1 + 4 + COUNT_OF(model->matrix) }; // rms, the summary and the matrix
    Buffer *out = &encoding->body;
    bool ok = buffer_printf(&encoding->header, error,
                            "frame\tstatus\ttracks\tinliers\trms\tdx\tdy\tangle\tscale\t"
                            "m11\tm12\tm13\tm21\tm22\tm23\tm31\tm32\tm33\n") &&
              buffer_printf(out, error, "%zu\t%s\t%zu\t%zu", item->position + 1,
                            MODEL_STATUS_NAMES[model->status], followed, model->inlier_count);
    if (model->status == MODEL_FOUND) {
        ok = ok && buffer_printf(out, error, "\t%.3f", model->rms_error) &&
             append_summary(model->matrix, &item->inputs[0]->image, out, error);
        for (size_t i = 0; ok && i < COUNT_OF(model->matrix); i++)
            ok = buffer_printf(out, error, "\t%.10g", model->matrix[i]);
    } else {
        for (int i = 0; ok && i < NUMBERS; i++)
            ok = buffer_printf(out, error, "\tnan");
    }
    return ok && buffer_printf(out, error, "\n");
}

bool tables_encode(const void *context, Item *item, Encoding *encoding, Error *error) {
    const TrackerSettings *settings = context;
    const TrackRow *rows = (const TrackRow *)item->records.data;
    const size_t count = item->records.size / sizeof *rows;
    if (settings->motion == MODEL_NONE || encoding->output > 0)
        return encode_tracks(rows, count, item->position, encoding, error);
    Model model;
    size_t followed = 0;
    return fit_motion(settings, rows, count, &model, &followed, error) &&
           encode_motion(&model, followed, item, encoding, error);
}
