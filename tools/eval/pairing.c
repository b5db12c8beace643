#include "tools/eval/pairing.h"

#include "common/base/memory.h"
#include "common/base/path.h"
#include "common/cli/report.h"

#include <stdlib.h>
#include <string.h>

static int compare_stems(const void *first, const void *second) {
    const char *a = *(char *const *)first, *b = *(char *const *)second;
    const int length = path_stem_length(a), excess = length - path_stem_length(b);
    return excess != 0 ? excess : memcmp(a, b, (size_t)length);
}

bool stem_index_open(StemIndex *index, const char *path, const FrameReader *reader, Error *error) {
    const Folder *folder = &index->folder;
    if (!folder_list(path, reader->takes, reader->noun, &index->folder, error))
        return error_blame(error, path);
    index->by_stem = memory_allocate(folder->count, sizeof(char *), error);
    if (!index->by_stem)
        return false;
    memcpy(index->by_stem, folder->names, folder->count * sizeof(char *));
    qsort(index->by_stem, folder->count, sizeof(char *), compare_stems);
    return true;
}

void stem_index_free(StemIndex *index) {
    folder_free(&index->folder);
    free(index->by_stem);
}

static bool append_path(const Folder *folder, const char *name, int length, const char *ending,
                        Buffer *path, Error *error) {
    const char *slash = *path_file_name(folder->path) ? "/" : "";
    return buffer_printf(path, error, "%s%s%.*s%s%c", folder->path, slash, length, name, ending,
                         '\0');
}

bool stem_index_find(const StemIndex *index, const char *like, Buffer *path, Error *error) {
    const size_t count = index->folder.count;
    const char *name = path_file_name(like);
    char **match = bsearch(&name, index->by_stem, count, sizeof(char *), compare_stems);
    if (!match)
        return true;
    while (match > index->by_stem && compare_stems(match - 1, match) == 0)
        match--;
    if (match + 1 < index->by_stem + count && compare_stems(match, match + 1) == 0)
        return error_set(error, "%s: %s and %s have one name, and files are paired by name",
                         index->folder.path, match[0], match[1]);
    return append_path(&index->folder, *match, (int)strlen(*match), "", path, error);
}

static bool pair_by_stem(const StemIndex *results, const StemIndex *truths, Buffer *paths,
                         Error *error) {
    const Folder *folder = &results->folder;
    size_t unused = folder->count;
    for (size_t i = 0; i < truths->folder.count; i++) {
        const char *name = truths->folder.names[i];
        const size_t before = paths->size;
        if (!stem_index_find(results, name, paths, error))
            return false;
        const bool found = paths->size > before;
        unused -= found;
        if ((!found && !append_path(folder, name, path_stem_length(name), ".*", paths, error)) ||
            !stem_index_find(truths, name, paths, error))
            return false;
    }
    if (unused == folder->count)
        return error_set(
            error, "%s: no file is named like any truth, such as %s; -l pairs files of other names",
            folder->path, truths->folder.names[0]);
    if (unused > 0)
        report_warning("%s: no truth for %zu of its %zu files", folder->path, unused,
                       folder->count);
    return true;
}

bool pairs_arrange(Batch *batch, Grouping of_files, Error *error) {
    const char *result = inputs_operand(batch->inputs, 0),
               *truth = inputs_operand(batch->inputs, 1);
    const bool by_stem = !batch->invocation.list && folder_exists(result) && folder_exists(truth);
    batch->layout.grouping = by_stem || batch->invocation.list ? of_files : GROUP_ZIPPED;
    if (!by_stem)
        return true;
    StemIndex results = {0}, truths = {0};
    Buffer paths = {0};
    const bool ok = stem_index_open(&results, result, &batch->layout.readers[0], error) &&
                    stem_index_open(&truths, truth, &batch->layout.readers[1], error) &&
                    pair_by_stem(&results, &truths, &paths, error) &&
                    inputs_replace(batch->inputs, &paths, 2 * truths.folder.count, error);
    stem_index_free(&results);
    stem_index_free(&truths);
    buffer_free(&paths);
    return ok;
}
