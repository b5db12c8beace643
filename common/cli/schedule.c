#include "common/cli/schedule.h"

#include "common/base/memory.h"
#include "common/cli/hidden_file.h"
#include "common/cli/report.h"

#include <stdlib.h>

// Each shard has its own file of a fixed name, so that does not tie items together.
static bool starts_block(const Schedule *schedule, const ItemRef *item) {
    bool starts = !schedule->pipeline->stateful || item->position == 0;
    for (size_t i = 0; i < schedule->pipeline->destination_count; i++)
        starts &= !schedule->files.goes_on[i] || schedule->outlets[i].is_fixed;
    return starts;
}

// Neighbours share frames, so a shard is a run of them where the items can be counted.
static void assign_block(Schedule *schedule, const ItemRef *first) {
    const Selection *selection = &schedule->pipeline->selection;
    const size_t shards = selection->shard_count > 0 ? selection->shard_count : 1;
    const size_t shard = schedule->catalogue->live ? schedule->block_count % shards
                                                   : first->index * shards / schedule->item_count;
    schedule->owns_block = shard == selection->shard;
    schedule->block_count++;
}

// Other shards' names are claimed too, but only a shard's own are looked up on the disk.
static int check_names(Schedule *schedule, const ItemRef *item, Error *error) {
    const bool doomed = item_is_doomed(schedule->catalogue, item);
    int status = EXIT_SUCCESS;
    for (size_t i = 0; i < schedule->pipeline->destination_count && status == EXIT_SUCCESS; i++) {
        const char *name = item_files_output(&schedule->files, i);
        if (doomed && !schedule->outlets[i].shares_files)
            continue;
        if (schedule->owns_block && !(schedule->files.goes_on[i] && schedule->owned_last))
            status = input_guard_check(&schedule->guard, name, schedule->files.inputs, error);
        if (status == EXIT_SUCCESS && !schedule->files.goes_on[i])
            status = name_claims_add(&schedule->claims, i, name, error);
        if (status != EXIT_SUCCESS)
            error_prefix(error, name);
    }
    schedule->owned_last = schedule->owns_block;
    return status;
}

static int examine_item(Schedule *schedule, const ItemRef *item, bool *starts, Error *error) {
    if (!item_files_advance(&schedule->files, item, error))
        return EXIT_FAILURE;
    *starts = starts_block(schedule, item);
    if (*starts)
        assign_block(schedule, item);
    return check_names(schedule, item, error);
}

// The items that -r judges together: a block, or all where they share a file of a fixed name.
typedef struct {
    size_t first, count;
    bool has_work;
    Freshness freshness;
    struct {
        bool known;
        uint64_t borne, due;
    } origins[PIPELINE_MAX_DESTINATIONS]; // of the last file of each
} Span;

static void check_origin(Span *span, size_t destination) {
    span->freshness.stale |= span->origins[destination].known &&
                             span->origins[destination].borne != span->origins[destination].due;
}

// A killed run may have left a hidden file beside an output that is current.
static void add_output(const Schedule *schedule, size_t destination, Freshness *freshness) {
    const char *name = item_files_output(&schedule->files, destination);
    freshness_add_output(freshness, name);
    if (!schedule->pipeline->selection.dry_run)
        hidden_file_remove_abandoned(name);
}

static void add_item(const Schedule *schedule, const ItemRef *item, Span *span) {
    const ItemFiles *files = &schedule->files;
    const bool opens_span = !span->freshness.has_output;
    for (size_t i = 0; i < schedule->pipeline->destination_count; i++) {
        if (opens_span || !files->goes_on[i]) {
            check_origin(span, i);
            add_output(schedule, i, &span->freshness);
            span->origins[i].known =
                !span->freshness.stale &&
                origin_read(item_files_output(files, i), &span->origins[i].borne);
            span->origins[i].due = 0;
        }
        span->origins[i].due = origin_add(span->origins[i].due, files->origin);
    }
    span->freshness.stale |= item_is_doomed(schedule->catalogue, item);
    for (const char *const *input = files->inputs; *input; input++)
        freshness_add_input(&span->freshness, *input);
}

static bool is_current(Span *span) {
    for (size_t i = 0; i < PIPELINE_MAX_DESTINATIONS; i++)
        check_origin(span, i);
    return freshness_holds(&span->freshness);
}

static bool has_outlet(const Schedule *schedule, bool fixed) {
    for (size_t i = 0; i < schedule->pipeline->destination_count; i++)
        if (schedule->outlets[i].is_fixed == fixed)
            return true;
    return false;
}

// Which items a shared file holds also depends on the list.
static void add_side_inputs(Schedule *schedule) {
    const Pipeline *pipeline = schedule->pipeline;
    bool shares_files = false;
    for (size_t i = 0; i < pipeline->destination_count; i++)
        shares_files |= schedule->outlets[i].shares_files;
    if (shares_files && pipeline->list)
        freshness_add_input(&schedule->side_inputs, pipeline->list);
    for (size_t i = 0; i < PIPELINE_MAX_SIDE_INPUTS; i++)
        if (pipeline->side_inputs[i])
            freshness_add_input(&schedule->side_inputs, pipeline->side_inputs[i]);
}

static void close_span(Schedule *schedule, Span *span) {
    if (is_current(span)) {
        schedule->current_count += span->count;
    } else {
        for (size_t i = span->first; i < span->first + span->count; i++)
            schedule->wanted[i / CHAR_BIT] |= (uint8_t)(1U << i % CHAR_BIT);
        schedule->wanted_count += span->count;
        schedule->has_work |= span->has_work;
    }
    *span = (Span){.freshness = schedule->side_inputs};
}

static int judge_all(Schedule *schedule, Error *error) {
    const Pipeline *pipeline = schedule->pipeline;
    const bool one_span = has_outlet(schedule, true);
    Span span = {.freshness = schedule->side_inputs};
    ItemRef item;
    for (ItemWalk walk = {.catalogue = schedule->catalogue};
         walk.next_index < schedule->item_count && item_walk_next(&walk, &item);) {
        bool starts = false;
        const int status = examine_item(schedule, &item, &starts, error);
        if (status != EXIT_SUCCESS)
            return status;
        if (starts && !one_span)
            close_span(schedule, &span);
        if (!schedule->owns_block)
            continue;
        if (span.count++ == 0)
            span.first = item.index;
        span.has_work |= !item_is_doomed(schedule->catalogue, &item);
        if (pipeline->selection.resume)
            add_item(schedule, &item, &span);
    }
    close_span(schedule, &span);
    if (schedule->wanted_count + schedule->current_count == 0 &&
        schedule->block_count < schedule->item_count)
        report_warning("this shard is empty, as %s stay in one shard",
                       pipeline->stateful ? "the frames of a sequence" : "the items of a file");
    return EXIT_SUCCESS;
}

// Outputs of fixed names can be judged without the items: by all files among the inputs.
static bool judge_live_run(Schedule *schedule, Error *error) {
    const Catalogue *catalogue = schedule->catalogue;
    Freshness freshness = schedule->side_inputs;
    char room[PATH_MAX];
    if (!item_files_advance(&schedule->files, &(ItemRef){.count = 1}, error))
        return false;
    for (size_t i = 0; i < schedule->pipeline->destination_count; i++)
        add_output(schedule, i, &freshness);
    for (FrameRef frame = {0}; frame.operand < schedule->pipeline->operand_count; frame.operand++) {
        const Operand *operand = &catalogue->operands[frame.operand];
        for (frame.index = 0; frame.index < (operand->folder ? operand->frames : 1); frame.index++)
            freshness_add_input(&freshness, catalogue_path(catalogue, frame, room));
    }
    schedule->all_current = freshness_holds(&freshness);
    return true;
}

int schedule_prepare(Schedule *schedule, Error *error) {
    const Pipeline *pipeline = schedule->pipeline;
    schedule->claims = (NameClaims){.pipeline = pipeline, .outlets = schedule->outlets};
    schedule->guard = (InputGuard){.pipeline = pipeline, .catalogue = schedule->catalogue};
    schedule->files.catalogue = schedule->catalogue;
    schedule->files.outlets = schedule->outlets;
    if (pipeline->selection.resume)
        add_side_inputs(schedule);
    if (schedule->catalogue->live) {
        if (pipeline->selection.resume && !has_outlet(schedule, false) &&
            !judge_live_run(schedule, error))
            return EXIT_FAILURE;
        schedule->has_work = !schedule->all_current;
        return EXIT_SUCCESS;
    }
    ItemWalk walk = {.catalogue = schedule->catalogue};
    for (ItemRef item; item_walk_next(&walk, &item) && !pipeline->first_only;)
        ;
    schedule->item_count = walk.next_index;
    schedule->wanted = memory_allocate(schedule->item_count / CHAR_BIT + 1, 1, error);
    const int status = schedule->wanted ? judge_all(schedule, error) : EXIT_FAILURE;
    name_claims_free(&schedule->claims);
    input_guard_free(&schedule->guard);
    return status;
}

// Where a block ends is not known in advance, so only an item that stands alone can be left.
static bool is_current_alone(const Schedule *schedule, const ItemRef *item) {
    const Pipeline *pipeline = schedule->pipeline;
    Span span = {.freshness = schedule->side_inputs};
    if (!pipeline->selection.resume || pipeline->stateful)
        return false;
    for (size_t i = 0; i < pipeline->destination_count; i++)
        if (!schedule->outlets[i].own_files)
            return false;
    add_item(schedule, item, &span);
    return is_current(&span);
}

int schedule_judge(Schedule *schedule, const ItemRef *item, bool *wanted, Error *error) {
    if (!schedule->catalogue->live) {
        *wanted = item->index < schedule->item_count &&
                  (schedule->wanted[item->index / CHAR_BIT] >> item->index % CHAR_BIT & 1);
        return !*wanted || item_files_advance(&schedule->files, item, error) ? EXIT_SUCCESS
                                                                             : EXIT_FAILURE;
    }
    bool starts = false;
    const int status = examine_item(schedule, item, &starts, error);
    const bool current = status == EXIT_SUCCESS && schedule->owns_block &&
                         (schedule->all_current || is_current_alone(schedule, item));
    schedule->current_count += current;
    *wanted = schedule->owns_block && !current;
    return status;
}

void schedule_free(Schedule *schedule) {
    item_files_free(&schedule->files);
    free(schedule->wanted);
    name_claims_free(&schedule->claims);
    input_guard_free(&schedule->guard);
}
