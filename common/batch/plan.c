#include "common/batch/plan.h"

#include "common/base/memory.h"
#include "common/base/output_file.h"
#include "common/cli/report.h"
#include "common/io/text/table.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_GAP = 100 }; // in the numbers of files that an earlier run has left

static const char *text_of(const Buffer *buffer) {
    return (const char *)buffer->data;
}

static bool expand(const Plan *plan, const char *pattern, size_t index, char axis, Buffer *name,
                   Error *error) {
    const Batch *batch = plan->batch;
    const NameParts parts = {
        batch->first_number + index,  plan->paths[0], plan->paths[1], axis, batch->invocation.shard,
        batch->invocation.shard_count};
    return template_expand(pattern, &parts, name, error);
}

static bool name_item(Plan *plan, Item *item, Error *error) {
    const Batch *batch = plan->batch;
    char room[PATH_MAX];
    bool same_input = false;
    for (size_t i = 0; i < ITEM_MAX_INPUTS; i++) {
        const char *path =
            inputs_path(batch->inputs, item->refs[i < item->input_count ? i : 0], room);
        same_input |= i == 0 && strcmp(path, plan->paths[0]) == 0;
        *(char *)mempcpy(plan->paths[i], path, strnlen(path, PATH_MAX - 1)) = '\0';
    }
    for (size_t i = 0; i < BATCH_MAX_SIDE_INPUTS && batch->side_templates[i]; i++)
        if (!expand(plan, batch->side_templates[i], item->index, 0, &plan->side_files[i], error))
            return false;
    for (size_t i = 0; i < batch->output_count; i++) {
        const Output *output = &batch->outputs[i];
        Buffer *name = &item->encodings[i].name, *last = &plan->names[i];
        if (!expand(plan, output->pattern, item->index, output->axis, name, error))
            return false;
        plan->continues[i] = item->index > 0 && last->size > 0 &&
                             (output->joins || output->is_stream) && !output->fields.by_index &&
                             (same_input || !output->fields.by_stem) &&
                             strcmp(text_of(last), text_of(name)) == 0;
        last->size = 0;
        if (!buffer_append(last, name->data, name->size, error))
            return false;
    }
    plan->doomed = item_is_doomed(batch->inputs, item);
    return true;
}

static void write_recipe(const Plan *plan, Item *item) {
    const Batch *batch = plan->batch;
    uint64_t hash = batch->parameters;
    for (size_t i = 0; batch->shows_numbers && i < item->input_count; i++)
        hash = hash_number(hash_number(hash_number(hash, item->index), item->position),
                           item->refs[i].number);
    for (size_t i = 0; batch->shows_paths && i < item->input_count; i++)
        hash = hash_text(hash, plan->paths[i]);
    for (size_t i = 0; i < BATCH_MAX_SIDE_INPUTS && batch->side_templates[i]; i++)
        hash = fingerprint_hash_file(hash, text_of(&plan->side_files[i]));
    item->recipe = hash;
}

// Each shard has its own file of a fixed name, so that does not tie items together. Neighbours
// share frames, so a shard is a run of them where the items can be counted.
static bool starts_block(Plan *plan, const Item *item) {
    const Batch *batch = plan->batch;
    bool starts = !batch->chained || item->position == 0;
    for (size_t i = 0; i < batch->output_count; i++)
        starts &= !plan->continues[i] || template_is_fixed(batch->outputs[i].fields);
    if (!starts)
        return false;
    const size_t shards = batch->invocation.shard_count > 0 ? batch->invocation.shard_count : 1;
    const size_t shard =
        plan->item_count > 0 ? item->index * shards / plan->item_count : plan->block_count % shards;
    plan->owns_block = shard == batch->invocation.shard;
    plan->block_count++;
    return true;
}

// Other shards' names are claimed too, but only a shard's own are looked up on the disk. A killed
// run may have left a temporary file beside an output that is current.
static bool check_names(Plan *plan, Error *error) {
    const Batch *batch = plan->batch;
    for (size_t i = 0; i < batch->output_count; i++) {
        const char *name = text_of(&plan->names[i]);
        const bool opens = plan->owns_block && !(plan->continues[i] && plan->owned_last);
        if (plan->doomed && (!batch->outputs[i].joins || batch->outputs[i].fields.by_index))
            continue;
        if ((opens && !guard_check_file(&plan->guard, i, name, plan->side_files, error)) ||
            (!plan->continues[i] && !guard_claim(&plan->guard, i, name, error)))
            return false;
        if (opens && batch->invocation.resume && !batch->invocation.dry_run)
            temporary_file_remove_abandoned(name);
    }
    plan->owned_last = plan->owns_block;
    return true;
}

// The items that -r judges together: a block, or all where they share a file of a fixed name.
typedef struct {
    bool reads_content;
    size_t first, count;
    Freshness freshness;
    Fingerprint last_item;
    // For each output, the file that the last item is in.
    RecordEntry entries[BATCH_MAX_OUTPUTS];
    Fingerprint due[BATCH_MAX_OUTPUTS];
} Span;

static void doubt(Span *span, Freshness freshness) {
    span->freshness = freshness > span->freshness ? freshness : span->freshness;
}

// A file that its content vouches for gets a new entry, so that the next run need not read it.
static void close_file(const Plan *plan, Span *span, size_t output) {
    RecordEntry *entry = &span->entries[output];
    doubt(span, fingerprint_compare(span->due[output], entry->inputs, span->reads_content));
    entry->inputs = span->due[output];
    if (span->reads_content && span->freshness == FRESHNESS_CURRENT && plan->item_count > 0 &&
        !plan->batch->invocation.dry_run)
        record_add(plan->records[output], entry);
}

static bool fingerprint_frames(const Plan *plan, const Item *item, bool reads_content,
                               Fingerprint *fingerprints, Error *error) {
    Inputs *inputs = plan->batch->inputs;
    InputFrame *frames[ITEM_MAX_INPUTS];
    if (reads_content && !inputs_take(inputs, item->refs, item->input_count, frames, error))
        return false;
    for (size_t i = 0; i < item->input_count; i++) {
        if (reads_content)
            input_frame_load(frames[i], true);
        fingerprints[i] =
            reads_content ? frames[i]->fingerprint : inputs_fingerprint(inputs, item->refs[i]);
    }
    inputs_release(inputs, frames, reads_content ? item->input_count : 0);
    return true;
}

static bool add_to_span(const Plan *plan, Item *item, Span *span, Error *error) {
    const Batch *batch = plan->batch;
    const bool opens = span->count++ == 0;
    span->first = opens ? item->index : span->first;
    doubt(span, plan->doomed || !batch->invocation.resume ? FRESHNESS_STALE : FRESHNESS_CURRENT);
    for (size_t i = 0; span->freshness != FRESHNESS_STALE && i < batch->output_count; i++) {
        if (!opens && plan->continues[i])
            continue;
        if (!opens)
            close_file(plan, span, i);
        span->due[i] = output_fingerprint(batch, i);
        doubt(span, record_find(plan->records[i], text_of(&plan->names[i]), span->reads_content,
                                &span->entries[i]));
    }
    Fingerprint frames[ITEM_MAX_INPUTS];
    if (span->freshness == FRESHNESS_STALE)
        return true;
    if (!fingerprint_frames(plan, item, span->reads_content, frames, error))
        return false;
    write_recipe(plan, item);
    span->last_item = item_fingerprint(batch, item, frames, span->last_item);
    for (size_t i = 0; i < batch->output_count; i++)
        fingerprint_add(&span->due[i], span->last_item);
    return true;
}

static Freshness close_span(const Plan *plan, Span *span) {
    for (size_t i = 0;
         span->count > 0 && span->freshness != FRESHNESS_STALE && i < plan->batch->output_count;
         i++)
        close_file(plan, span, i);
    const Freshness freshness = span->freshness;
    if (plan->freshness)
        memset(plan->freshness + span->first, (int)freshness, span->count);
    *span = (Span){.reads_content = span->reads_content};
    return freshness;
}

// Also lets go of the frames that the last item needed.
static bool walk_on(Plan *plan, Item *item) {
    inputs_pass(plan->batch->inputs, plan->refs, plan->ref_count);
    const bool found = item_walk_next(&plan->walk, item);
    memcpy(plan->refs, item->refs, sizeof plan->refs);
    plan->ref_count = found ? item->input_count : 0;
    return found;
}

static void rewind_walk(Plan *plan) {
    plan->walk = (ItemWalk){.batch = plan->batch};
    plan->block_count = 0;
}

// Whoever reads the folder next would take them for the end of this run.
static bool name_leftovers(Plan *plan, Error *error) {
    const Batch *batch = plan->batch;
    if (plan->doomed || batch->invocation.shard + 1 < batch->invocation.shard_count)
        return true;
    Buffer first = {0}, name = {0};
    size_t count = 0;
    bool ok = true;
    for (const Output *output = batch->outputs; output < batch->outputs + batch->output_count;
         output++) {
        for (size_t index = plan->walk.count, end = index + LONGEST_GAP;
             ok && output->fields.by_index && index < end; index++) {
            Buffer *candidate = count == 0 ? &first : &name;
            ok = expand(plan, output->pattern, index, output->axis, candidate, error);
            if (ok && access(text_of(candidate), F_OK) == 0) {
                count++;
                end = index + LONGEST_GAP;
            }
        }
    }
    if (ok && count == 1)
        report_warning("%s is left from an earlier, longer run", text_of(&first));
    else if (ok && count > 1)
        report_warning("%s and %zu more are left from an earlier, longer run", text_of(&first),
                       count - 1);
    buffer_free(&first);
    buffer_free(&name);
    return ok;
}

// The first pass goes by what stat() tells. The second reads the files that leave it unsure.
static bool judge_all(Plan *plan, Item *item, bool reads_content, Error *error) {
    const Batch *batch = plan->batch;
    bool one_span = false;
    for (size_t i = 0; i < batch->output_count; i++)
        one_span |= template_is_fixed(batch->outputs[i].fields);
    Span span = {.reads_content = reads_content};
    for (rewind_walk(plan); walk_on(plan, item);) {
        if (!name_item(plan, item, error))
            return false;
        if (starts_block(plan, item) && !one_span)
            close_span(plan, &span);
        const bool judged =
            reads_content ? plan->freshness[item->index] == FRESHNESS_UNSURE : plan->owns_block;
        if ((!reads_content && !check_names(plan, error)) ||
            (judged && !add_to_span(plan, item, &span, error)))
            return false;
        plan->current_count += !reads_content && judged;
        plan->has_work |= judged && !plan->doomed;
    }
    close_span(plan, &span);
    return true;
}

static bool plan_counted(Plan *plan, Item *item, Error *error) {
    while (walk_on(plan, item))
        plan->item_count++;
    plan->freshness = memory_allocate(plan->item_count, 1, error);
    if (!plan->freshness || !judge_all(plan, item, false, error) || !name_leftovers(plan, error))
        return false;
    guard_free(&plan->guard);
    if (plan->current_count == 0 && plan->block_count < plan->item_count)
        report_warning("this shard is empty, as %s stay in one shard",
                       plan->batch->chained ? "the frames of a sequence" : "the items of a file");
    if (memchr(plan->freshness, FRESHNESS_UNSURE, plan->item_count) &&
        !judge_all(plan, item, true, error))
        return false;
    for (size_t i = 0; i < plan->item_count; i++)
        plan->wanted_count += plan->freshness[i] != FRESHNESS_CURRENT;
    plan->current_count -= plan->wanted_count;
    plan->has_work &= plan->wanted_count > 0;
    rewind_walk(plan);
    return true;
}

static bool open_records(Plan *plan, Error *error) {
    const Batch *batch = plan->batch;
    Buffer folders[BATCH_MAX_OUTPUTS] = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < batch->output_count; i++) {
        size_t same = 0;
        ok = template_fixed_folder(batch->outputs[i].pattern, &folders[i], error);
        while (ok && strcmp(text_of(&folders[same]), text_of(&folders[i])) != 0)
            same++;
        plan->records[i] = &plan->opened[same];
        ok = ok && (same < i || record_open(plan->records[i], text_of(&folders[i]),
                                            !batch->invocation.dry_run, error));
    }
    for (size_t i = 0; i < BATCH_MAX_OUTPUTS; i++)
        buffer_free(&folders[i]);
    return ok;
}

bool plan_make(Plan *plan, const Batch *batch, Error *error) {
    *plan = (Plan){.batch = batch, .guard.batch = batch, .walk.batch = batch};
    if (batch->invocation.resume && !open_records(plan, error))
        return false;
    plan->has_work = inputs_have_pipe(batch->inputs);
    Item item = {0};
    const bool ok = inputs_have_pipe(batch->inputs) || plan_counted(plan, &item, error);
    item_free_storage(&item);
    return ok;
}

void plan_free(Plan *plan) {
    for (size_t i = 0; i < BATCH_MAX_OUTPUTS; i++) {
        record_close(&plan->opened[i]);
        buffer_free(&plan->names[i]);
    }
    for (size_t i = 0; i < BATCH_MAX_SIDE_INPUTS; i++)
        buffer_free(&plan->side_files[i]);
    guard_free(&plan->guard);
    free(plan->freshness);
}

// Where a block will end is not known yet, so only an item that stands alone can be left.
static bool judge_piped(Plan *plan, Item *item, bool *wanted, Error *error) {
    const Batch *batch = plan->batch;
    if (!name_item(plan, item, error))
        return false;
    starts_block(plan, item);
    bool stands_alone = !batch->chained;
    for (size_t i = 0; i < batch->output_count; i++)
        stands_alone &= output_mode(&batch->outputs[i]) == OUTPUT_FILE_PER_ITEM;
    Span span = {.reads_content = true,
                 .freshness = stands_alone ? FRESHNESS_CURRENT : FRESHNESS_STALE};
    if (!check_names(plan, error) || (plan->owns_block && !add_to_span(plan, item, &span, error)))
        return false;
    *wanted = plan->owns_block && close_span(plan, &span) != FRESHNESS_CURRENT;
    plan->current_count += plan->owns_block && !*wanted;
    return true;
}

bool plan_next(Plan *plan, Item *item, bool *found, Error *error) {
    const bool piped = !plan->freshness;
    for (*found = false; !*found;) {
        if ((!piped && plan->handed_out == plan->wanted_count) || !walk_on(plan, item))
            return !piped || name_leftovers(plan, error);
        *found = !piped && plan->freshness[item->index] != FRESHNESS_CURRENT;
        if (piped ? !judge_piped(plan, item, found, error)
                  : *found && !name_item(plan, item, error))
            return false;
    }
    plan->handed_out++;
    if (plan->batch->invocation.resume)
        write_recipe(plan, item);
    return true;
}

// A bad frame is named once, though two items need it: `last` is the last complaint.
static bool is_readable(const Plan *plan, Item *item, Error *last) {
    const Inputs *inputs = plan->batch->inputs;
    char name[FRAME_NAME_SIZE];
    for (size_t i = 0; i < item->input_count; i++) {
        const char *fault = inputs_fault(inputs, item->refs[i]);
        if (fault)
            error_format(&item->error, "%s", fault);
        else if (path_is_dash(plan->paths[i]) || access(plan->paths[i], R_OK) == 0 ||
                 error_of_system(&item->error, NULL))
            continue;
        inputs_name(inputs, item->refs[i], name);
        item->failed = !error_blame(&item->error, name);
    }
    if (item->failed && strcmp(item->error.text, last->text) != 0)
        report_error("%s", (*last = item->error).text);
    return !item->failed;
}

static bool append_rows(const Plan *plan, const Item *item, Buffer *out, Error *error) {
    const Batch *batch = plan->batch;
    bool ok = true;
    for (size_t output = 0; ok && output < batch->output_count; output++) {
        ok = buffer_printf(out, error, "%zu\t", batch->first_number + item->index);
        for (size_t i = 0; ok && i < ITEM_MAX_INPUTS; i++)
            ok = i >= item->input_count
                     ? buffer_append(out, "\t\t", 2, error)
                     : table_append_path(out, plan->paths[i], error) &&
                           buffer_printf(out, error, "\t%zu\t",
                                         inputs_place_in_file(batch->inputs, item->refs[i]));
        ok = ok && table_append_path(out, text_of(&plan->names[output]), error) &&
             buffer_append(out, "\n", 1, error);
    }
    return ok;
}

int plan_print(Plan *plan) {
    Item item = {0};
    Buffer rows = {0};
    Error error, complaint = {0};
    bool ok = buffer_printf(&rows, &error, "item\tinput\tframe\tpartner\tpartner_frame\toutput\n");
    for (bool found = true; ok && found;) {
        ok = output_write(STDOUT_FILENO, rows.data, rows.size, &error) ||
             error_blame(&error, "stdout");
        rows.size = 0;
        ok = ok && plan_next(plan, &item, &found, &error) &&
             (!found || !is_readable(plan, &item, &complaint) ||
              append_rows(plan, &item, &rows, &error));
    }
    item_free_storage(&item);
    buffer_free(&rows);
    return !ok ? report_failure(&error) : *complaint.text ? EXIT_FAILURE : EXIT_SUCCESS;
}
