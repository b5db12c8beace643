#include "common/cli/dry_run.h"

#include "common/base/path.h"
#include "common/cli/output_file.h"
#include "common/cli/report.h"
#include "common/io/table.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char HEADER[] = "item\tinput\tframe\tpartner\tpartner_frame\toutput\n";

static bool skip_live_frame(void *context, size_t operand) {
    LiveInput *live = context;
    Stream *stream = live_input_next(live, operand);
    if (stream) {
        stream_skip(stream);
        catalogue_count_frame(live->catalogue, stream);
    }
    return true;
}

// A bad frame is named once, though two items need it: `last` is the last complaint.
static bool check_item(const Catalogue *catalogue, const ItemRef *item, Error *last) {
    Error error = {""};
    char room[PATH_MAX], name[FRAME_NAME_SIZE];
    if (item->flaw != FLAW_NONE)
        item_explain_flaw(catalogue, item, &error);
    for (size_t i = 0; i < item->count; i++) {
        const char *path = catalogue_path(catalogue, item->frames[i], room);
        const char *fault = catalogue_fault(catalogue, item->frames[i]);
        if (!fault && !path_is_dash(path) && access(path, R_OK) != 0)
            fault = strerror(errno);
        catalogue_name(catalogue, item->frames[i], name);
        if (fault)
            error_format(&error, "%s: %s", name, fault);
    }
    if (!*error.text)
        return true;
    if (strcmp(error.text, last->text) != 0)
        report_error("%s", error.text);
    *last = error;
    return false;
}

static bool append_input(const Catalogue *catalogue, FrameRef frame, Buffer *out, Error *error) {
    char room[PATH_MAX];
    return table_append_text(out, catalogue_path(catalogue, frame, room), error) &&
           buffer_printf(out, error, "\t%zu\t", catalogue_place_in_file(catalogue, frame));
}

static bool append_rows(const Schedule *schedule, const ItemRef *item, Buffer *out, Error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < schedule->pipeline->destination_count; i++)
        ok = buffer_printf(out, error, "%zu\t", schedule->pipeline->first_number + item->index) &&
             append_input(schedule->catalogue, item->frames[0], out, error) &&
             (item->count == 2 ? append_input(schedule->catalogue, item->frames[1], out, error)
                               : buffer_append(out, "\t\t", 2, error)) &&
             table_append_text(out, item_files_output(&schedule->files, i), error) &&
             buffer_append(out, "\n", 1, error);
    return ok;
}

static bool print(OutputFile *file, const void *text, size_t size, Error *error) {
    return output_file_write(file, text, size, error) || error_blame(error, "stdout");
}

int dry_run_print(Schedule *schedule, LiveInput *live) {
    ItemWalk walk = {.catalogue = schedule->catalogue, .pull = skip_live_frame, .context = live};
    OutputFile file = {0};
    Buffer rows = {0};
    Error error, complaint = {""};
    int status =
        output_file_open(&file, "-", &error) && print(&file, HEADER, strlen(HEADER), &error)
            ? EXIT_SUCCESS
            : EXIT_FAILURE;
    for (ItemRef item; status == EXIT_SUCCESS && item_walk_next(&walk, &item);) {
        bool wanted = false;
        status = schedule_judge(schedule, &item, &wanted, &error);
        rows.size = 0;
        if (status == EXIT_SUCCESS && wanted && check_item(walk.catalogue, &item, &complaint) &&
            !(append_rows(schedule, &item, &rows, &error) &&
              print(&file, rows.data, rows.size, &error)))
            status = EXIT_FAILURE;
    }
    if (status != EXIT_SUCCESS)
        report_error("%s", error.text);
    output_file_discard(&file);
    buffer_free(&rows);
    return status == EXIT_SUCCESS && *complaint.text ? EXIT_FAILURE : status;
}
