#include "common/cli/input_guard.h"

#include "common/base/memory.h"
#include "common/base/path.h"
#include "common/cli/folder.h"
#include "common/cli/output_file.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct FileIdentity {
    dev_t device;
    ino_t inode;
} FileIdentity;

static bool identify(const char *path, FileIdentity *identity) {
    struct stat status;
    if (!path || !path_stat(path, &status))
        return false;
    *identity = (FileIdentity){status.st_dev, status.st_ino};
    return S_ISREG(status.st_mode) || S_ISDIR(status.st_mode);
}

static int compare_identities(const void *first, const void *second) {
    const FileIdentity *a = first, *b = second;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return (a->inode > b->inode) - (a->inode < b->inode);
}

bool paths_are_same_file(const char *first, const char *second) {
    FileIdentity a, b;
    return identify(first, &a) && identify(second, &b) && compare_identities(&a, &b) == 0;
}

// Of the files that may lie outside a folder operand.
static size_t count_linked(const Catalogue *catalogue, size_t operand) {
    const Folder *folder = catalogue ? catalogue->operands[operand].folder : NULL;
    return folder && folder->has_links ? folder_size(folder) : 0;
}

// A list can name as many inputs as there are outputs, so each is looked up only once.
static bool identify_inputs(InputGuard *guard, Error *error) {
    const Catalogue *catalogue = guard->catalogue;
    const Pipeline *pipeline = guard->pipeline;
    size_t most = pipeline->operand_count + PIPELINE_MAX_SIDE_INPUTS + 1;
    char room[PATH_MAX];
    for (size_t i = 0; i < pipeline->operand_count; i++)
        most += count_linked(catalogue, i);
    guard->named = memory_allocate(most, sizeof(FileIdentity), error);
    if (!guard->named)
        return false;
    for (size_t i = 0; i < pipeline->operand_count; i++) {
        guard->count += identify(pipeline->operands[i], &guard->named[guard->count]);
        for (FrameRef file = {.operand = i}; file.index < count_linked(catalogue, i); file.index++)
            guard->count +=
                identify(catalogue_path(catalogue, file, room), &guard->named[guard->count]);
    }
    for (size_t i = 0; i < PIPELINE_MAX_SIDE_INPUTS; i++)
        guard->count += identify(pipeline->side_inputs[i], &guard->named[guard->count]);
    guard->count += identify(pipeline->list, &guard->named[guard->count]);
    qsort(guard->named, guard->count, sizeof(FileIdentity), compare_identities);
    return true;
}

static bool is_among(const char *path, const char *const *others) {
    while (*others && !paths_are_same_file(path, *others))
        others++;
    return *others != NULL;
}

static bool is_named(const InputGuard *guard, const char *path) {
    FileIdentity identity;
    return identify(path, &identity) &&
           bsearch(&identity, guard->named, guard->count, sizeof identity, compare_identities);
}

static bool joins_input_folder(const InputGuard *guard, const char *output) {
    char parent[PATH_MAX];
    path_folder(output, parent);
    return *path_file_name(output) != '.' && is_named(guard, parent) &&
           folder_takes_file(output, guard->pipeline->content);
}

int input_guard_check(InputGuard *guard, const char *output, const char *const *inputs,
                      Error *error) {
    const Pipeline *pipeline = guard->pipeline;
    const bool exists = access(output, F_OK) == 0;
    const bool runs_again = pipeline_may_skip(pipeline);
    if (exists ? output_is_stream(output) : !runs_again || pipeline->grouping == GROUP_LISTED)
        return EXIT_SUCCESS;
    if (!guard->named && !identify_inputs(guard, error))
        return EXIT_FAILURE;
    if (exists &&
        (is_named(guard, output) || is_among(output, inputs) || joins_input_folder(guard, output)))
        error_format(error, "this output would overwrite an input");
    else if (!exists && joins_input_folder(guard, output))
        error_format(error, "with -s or -r, write outside the input folder, where the next run "
                            "would take this output for an input");
    else
        return EXIT_SUCCESS;
    return EXIT_USAGE;
}

void input_guard_free(InputGuard *guard) {
    free(guard->named);
    guard->named = NULL;
    guard->count = 0;
}
