#include "common/cli/schedule.h"

#include "common/base/memory.h"
#include "common/cli/hidden_file.h"
#include "common/cli/report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool name_outputs(Schedule *schedule, const ItemRef *item, Error *error) {
    const Pipeline *pipeline = schedule->pipeline;
    char rooms[2][PATH_MAX];
    NameParts parts = {.number = pipeline->first_number + item->index,
                       .input_path = catalogue_path(schedule->catalogue, item->frames[0], rooms[0]),
                       .partner_path = catalogue_path(schedule->catalogue,
                                                      item->frames[item->count - 1], rooms[1]),
                       .shard = pipeline->selection.shard,
                       .shard_count = pipeline->selection.shard_count};
    const bool same_input = strcmp(schedule->last_input, parts.input_path) == 0;
    (void)snprintf(schedule->last_input, PATH_MAX, "%s", parts.input_path);
    for (size_t i = 0; i < pipeline->destination_count; i++) {
        const Outlet *outlet = &schedule->outlets[i];
        const Buffer last = schedule->names[i];
        schedule->names[i] = schedule->last_name;
        schedule->last_name = last;
        parts.axis = outlet->axis;
        if (!naming_expand(outlet->pattern, &parts, &schedule->names[i], error))
            return false;
        schedule->goes_on[i] = item->index > 0 && last.data && outlet->shares_files &&
                               (same_input || !outlet->kind.by_stem) &&
                               strcmp((const char *)last.data, schedule_name(schedule, i)) == 0;
    }
    return true;
}

// Each shard has its own file of a fixed name, so that does not tie items together.
static bool starts_block(const Schedule *schedule, const ItemRef *item) {
    bool starts = !schedule->pipeline->stateful || item->position == 0;
    for (size_t i = 0; i < schedule->pipeline->destination_count; i++)
        starts &= !schedule->goes_on[i] || schedule->outlets[i].is_fixed;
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
        const char *name = schedule_name(schedule, i);
        if (doomed && !schedule->outlets[i].shares_files)
            continue;
        if (schedule->owns_block && !(schedule->goes_on[i] && schedule->owned_last))
            status = input_guard_check(&schedule->guard, name, schedule->last_input, error);
        if (status == EXIT_SUCCESS && !schedule->goes_on[i])
            status = name_claims_add(&schedule->claims, i, name, error);
        if (status != EXIT_SUCCESS)
            error_prefix(error, name);
    }
    schedule->owned_last = schedule->owns_block;
    return status;
}

static int examine_item(Schedule *schedule, const ItemRef *item, bool *starts, Error *error) {
    if (!name_outputs(schedule, item, error))
        return EXIT_FAILURE;
    *starts = starts_block(schedule, item);
    if (*starts)
        assign_block(schedule, item);
    return check_names(schedule, item, error);
}

// A killed run may have left a hidden file beside an output that is current.
static void add_outputs(const Schedule *schedule, Ages *ages) {
    for (size_t i = 0; i < schedule->pipeline->destination_count; i++) {
        if (schedule->goes_on[i] && ages->has_output)
            continue;
        ages_add_output(ages, schedule_name(schedule, i));
        if (!schedule->pipeline->selection.dry_run)
            hidden_file_remove_abandoned(schedule_name(schedule, i));
    }
}

static void add_ages(const Schedule *schedule, const ItemRef *item, Ages *ages) {
    char room[PATH_MAX];
    add_outputs(schedule, ages);
    ages->missing |= item_is_doomed(schedule->catalogue, item);
    for (size_t i = 0; i < item->count; i++)
        ages_add_input(ages, catalogue_path(schedule->catalogue, item->frames[i], room));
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
        ages_add_input(&schedule->side_ages, pipeline->list);
    for (size_t i = 0; i < PIPELINE_MAX_SIDE_INPUTS; i++)
        if (pipeline->side_inputs[i])
            ages_add_input(&schedule->side_ages, pipeline->side_inputs[i]);
}

// The items that -r judges together: a block, or all where they share a file of a fixed name.
typedef struct {
    size_t first, count;
    bool has_work;
    Ages ages;
} Span;

static void close_span(Schedule *schedule, Span *span) {
    if (ages_are_current(&span->ages)) {
        schedule->current_count += span->count;
    } else {
        for (size_t i = span->first; i < span->first + span->count; i++)
            schedule->wanted[i / CHAR_BIT] |= (uint8_t)(1U << i % CHAR_BIT);
        schedule->wanted_count += span->count;
        schedule->has_work |= span->has_work;
    }
    *span = (Span){.ages = schedule->side_ages};
}

static int judge_all(Schedule *schedule, Error *error) {
    const Pipeline *pipeline = schedule->pipeline;
    const bool one_span = has_outlet(schedule, true);
    Span span = {.ages = schedule->side_ages};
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
            add_ages(schedule, &item, &span.ages);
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
    Ages ages = schedule->side_ages;
    char room[PATH_MAX];
    if (!name_outputs(schedule, &(ItemRef){.count = 1}, error))
        return false;
    add_outputs(schedule, &ages);
    for (FrameRef frame = {0}; frame.operand < schedule->pipeline->operand_count; frame.operand++) {
        const Operand *operand = &catalogue->operands[frame.operand];
        for (frame.index = 0; frame.index < (operand->folder ? operand->frames : 1); frame.index++)
            ages_add_input(&ages, catalogue_path(catalogue, frame, room));
    }
    schedule->all_current = ages_are_current(&ages);
    return true;
}

int schedule_prepare(Schedule *schedule, Error *error) {
    const Pipeline *pipeline = schedule->pipeline;
    schedule->claims = (NameClaims){.pipeline = pipeline, .outlets = schedule->outlets};
    schedule->guard = (InputGuard){.pipeline = pipeline};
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
    Ages ages = schedule->side_ages;
    if (!pipeline->selection.resume || pipeline->stateful)
        return false;
    for (size_t i = 0; i < pipeline->destination_count; i++)
        if (!schedule->outlets[i].own_files)
            return false;
    add_ages(schedule, item, &ages);
    return ages_are_current(&ages);
}

int schedule_judge(Schedule *schedule, const ItemRef *item, bool *wanted, Error *error) {
    if (!schedule->catalogue->live) {
        *wanted = item->index < schedule->item_count &&
                  (schedule->wanted[item->index / CHAR_BIT] >> item->index % CHAR_BIT & 1);
        return !*wanted || name_outputs(schedule, item, error) ? EXIT_SUCCESS : EXIT_FAILURE;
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
    for (size_t i = 0; i < PIPELINE_MAX_DESTINATIONS; i++)
        buffer_free(&schedule->names[i]);
    buffer_free(&schedule->last_name);
    free(schedule->wanted);
    name_claims_free(&schedule->claims);
    input_guard_free(&schedule->guard);
}
