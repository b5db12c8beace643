// Which result goes with which truth, and which mask.
#pragma once

#include "common/batch/batch.h"

// A folder whose files are found by their names less the extension. A zeroed one is empty.
typedef struct {
    Folder folder;
    char **by_stem;
} StemIndex;

// Lists the files that `reader` takes. Call stem_index_free() whatever the result.
bool stem_index_open(StemIndex *index, const char *path, const FrameReader *reader,
                     Error *error) MUST_CHECK;
void stem_index_free(StemIndex *index);

// Appends the path of the file with the stem of `like`, and its NUL; or nothing if there is none.
// Fails where two have it.
bool stem_index_find(const StemIndex *index, const char *like, Buffer *path,
                     Error *error) MUST_CHECK;

// Makes each of the batch's items a result and its truth. Two folders are paired by stem, in the
// order of the truth; truth without a result gets a path that cannot be opened, so that its item
// fails in its turn. Such pairs of files, and those of a list, get the grouping `of_files`.
bool pairs_arrange(Batch *batch, Grouping of_files, Error *error) MUST_CHECK;
