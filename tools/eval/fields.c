// Scores flow and disparity, through the pipeline.
#include "tools/eval/evaluation.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

// KITTI 2015's outlier is off by more than 3 px, and by more than a twentieth of the truth.
enum { OUTLIER_PIXELS = 3, OUTLIER_PARTS = 20 };

typedef struct {
    size_t turn;
    Tally tally;
} Record;

// Items finish in any order, but are added up in theirs, so that -j cannot change a sum.
typedef struct {
    pthread_mutex_t lock;
    Buffer waiting; // of Records
    size_t turns_given, next_turn;
} TallyQueue;

typedef struct {
    Evaluation *evaluation;
    TallyQueue *queue;
} Scorer;

// Between (u, v, 1) and the truth's. acos() of the dot product would lose the small angles.
static double degrees_between(const float *flow, const float *truth) {
    const double u = flow[0], v = flow[1], true_u = truth[0], true_v = truth[1];
    const double x = v - true_v, y = true_u - u, z = u * true_v - v * true_u;
    return atan2(sqrt(x * x + y * y + z * z), u * true_u + v * true_v + 1) * (180 / M_PI);
}

static bool is_outlier(const Comparison *comparison, size_t pixel, double squared_error) {
    const size_t channels = comparison->estimate.channels;
    double squared_truth = 0;
    for (size_t i = pixel * channels; i < (pixel + 1) * channels; i++)
        squared_truth += comparison_truth(comparison, i) * comparison_truth(comparison, i);
    return squared_error > OUTLIER_PIXELS * OUTLIER_PIXELS &&
           squared_error * (OUTLIER_PARTS * OUTLIER_PARTS) > squared_truth;
}

static Tally count_errors(const Comparison *comparison, const Rules *rules) {
    const Image *estimate = &comparison->estimate;
    const uint8_t *states = comparison->states.data;
    Tally tally = {0};
    for (size_t i = 0; i < estimate->width * estimate->height; i++) {
        const bool known = states[i] == PIXEL_KNOWN;
        tally.samples += states[i] != PIXEL_LEFT_OUT;
        tally.known += known;
        if (states[i] == PIXEL_LEFT_OUT || (!known && rules->holes == HOLES_APART))
            continue;
        const double squared_error = comparison_squared_error(comparison, i);
        const double error = sqrt(squared_error);
        tally_measure(&tally, error);
        if (estimate->channels == 2)
            tally.degree_sum +=
                degrees_between((const float *)estimate->data + 2 * i, comparison->truth + 2 * i);
        if (known || rules->holes == HOLES_FILL) {
            tally_judge(&tally, &rules->thresholds, error);
            tally.outliers += is_outlier(comparison, i, squared_error);
        }
    }
    return tally;
}

static bool take_turn(void *context, Item *item, Error *error) {
    const Scorer *scorer = context;
    Scoreboard *board = &scorer->evaluation->board;
    const Kind kind = item->inputs[1]->image.channels == 2 ? KIND_FLOW : KIND_DISPARITY;
    if (board->column_count == 0)
        scoreboard_start(board, kind, &scorer->evaluation->rules);
    if (kind != board->kind)
        return error_set(error, "flow and disparity cannot share one table of scores");
    const Record record = {.turn = scorer->queue->turns_given++};
    return buffer_append(&item->records, &record, sizeof record, error);
}

static void add_those_due(TallyQueue *queue, Scoreboard *board) {
    Record *waiting = (Record *)queue->waiting.data;
    for (size_t i = 0; i < queue->waiting.size / sizeof(Record);) {
        if (waiting[i].turn != queue->next_turn) {
            i++;
            continue;
        }
        scoreboard_add(board, &waiting[i].tally);
        queue->next_turn++;
        queue->waiting.size -= sizeof(Record);
        waiting[i] = waiting[queue->waiting.size / sizeof(Record)];
        i = 0;
    }
}

static bool score(const void *context, Item *item, Error *error) {
    const Scorer *scorer = context;
    Evaluation *evaluation = scorer->evaluation;
    TallyQueue *queue = scorer->queue;
    Record *record = (Record *)item->records.data;
    Comparison comparison;
    bool ok = comparison_make(&evaluation->comparer, item, &comparison, error);
    if (ok)
        record->tally = count_errors(&comparison, &evaluation->rules);
    comparison_free(&comparison);
    // A failed item takes its turn too, or all later ones would pile up.
    pthread_mutex_lock(&queue->lock);
    ok = buffer_append(&queue->waiting, record, sizeof *record, error) && ok;
    add_those_due(queue, &evaluation->board);
    pthread_mutex_unlock(&queue->lock);
    return ok;
}

static bool encode(const void *context, const Item *item, Encoding *encoding, Error *error) {
    const Scorer *scorer = context;
    const Scoreboard *board = &scorer->evaluation->board;
    const NameParts parts = comparison_name_parts(item);
    const Tally *tally = &((const Record *)item->records.data)->tally;
    return scoreboard_append_header(board, &encoding->header, error) &&
           scoreboard_append_row(board, &parts, tally, &encoding->body, error);
}

static bool conclude(void *context, Encoding *encoding, Error *error) {
    const Evaluation *evaluation = ((const Scorer *)context)->evaluation;
    return scoreboard_append_overall(&evaluation->board, evaluation->invocation, &encoding->body,
                                     error);
}

int evaluate_fields(Evaluation *evaluation, const Pipeline *given) {
    TallyQueue queue = {.lock = PTHREAD_MUTEX_INITIALIZER};
    Scorer scorer = {evaluation, &queue};
    Pipeline pipeline = *given;
    comparer_plan(&evaluation->comparer, &evaluation->pairs, &pipeline);
    pipeline.tool = &scorer;
    pipeline.compute = take_turn;
    pipeline.finish = score;
    pipeline.encode = encode;
    pipeline.conclude = evaluation->concludes ? conclude : NULL;
    const int status = pipeline_run(&pipeline);
    if (status == EXIT_FAILURE && queue.turns_given == 0)
        comparer_suggest_scale(&evaluation->comparer, &evaluation->pairs);
    buffer_free(&queue.waiting);
    return status;
}
