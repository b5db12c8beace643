#include "common/cli/item_files.h"

#include "common/base/path.h"

#include <stdio.h>
#include <string.h>

static bool find_inputs(ItemFiles *files, const ItemRef *item, NameParts *parts, Error *error) {
    const Pipeline *pipeline = files->catalogue->pipeline;
    size_t count = 0;
    files->origin = 0;
    for (; count < item->count; count++) {
        const FrameRef frame = item->frames[count];
        const char *path = catalogue_path(files->catalogue, frame, files->rooms[count]);
        files->inputs[count] = path;
        files->origin = naming_hash(
            origin_add(files->origin + 1, catalogue_place_in_file(files->catalogue, frame)),
            path_file_name(path));
    }
    parts->input_path = files->inputs[0];
    parts->partner_path = files->inputs[count - 1];
    for (size_t i = 0; i < PIPELINE_MAX_SIDE_INPUTS; i++) {
        if (!pipeline->side_templates[i])
            continue;
        if (!naming_expand(pipeline->side_templates[i], parts, &files->sides[i], error))
            return false;
        files->inputs[count++] = (const char *)files->sides[i].data;
    }
    files->inputs[count] = NULL;
    return true;
}

bool item_files_advance(ItemFiles *files, const ItemRef *item, Error *error) {
    const Pipeline *pipeline = files->catalogue->pipeline;
    NameParts parts = {.number = pipeline->first_number + item->index,
                       .shard = pipeline->selection.shard,
                       .shard_count = pipeline->selection.shard_count};
    if (!find_inputs(files, item, &parts, error))
        return false;
    const bool same_input = strcmp(files->last_input, parts.input_path) == 0;
    (void)snprintf(files->last_input, PATH_MAX, "%s", parts.input_path);
    for (size_t i = 0; i < pipeline->destination_count; i++) {
        const Outlet *outlet = &files->outlets[i];
        const Buffer last = files->names[i];
        files->names[i] = files->last_name;
        files->last_name = last;
        parts.axis = outlet->axis;
        if (!naming_expand(outlet->pattern, &parts, &files->names[i], error))
            return false;
        if (outlet->shares_files) // its rows show the item's number
            files->origin = origin_add(files->origin, item->index);
        files->goes_on[i] = item->index > 0 && last.data && outlet->shares_files &&
                            (same_input || !outlet->kind.by_stem) &&
                            strcmp((const char *)last.data, item_files_output(files, i)) == 0;
    }
    return true;
}

void item_files_free(ItemFiles *files) {
    for (size_t i = 0; i < PIPELINE_MAX_DESTINATIONS; i++)
        buffer_free(&files->names[i]);
    for (size_t i = 0; i < PIPELINE_MAX_SIDE_INPUTS; i++)
        buffer_free(&files->sides[i]);
    buffer_free(&files->last_name);
}
