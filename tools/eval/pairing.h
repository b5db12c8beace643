// Which result goes with which truth.
#pragma once

#include "common/cli/options.h"
#include "tools/eval/paths.h"

typedef struct {
    char **paths; // a result, its truth, the next result, and so on
    size_t count; // of pairs
    bool in_step; // the one pair is two operands, whose frames go together in order
    Paths owned;
} Pairs;

// Failing is a usage error.
bool pairs_check_usage(const Invocation *invocation, Error *error) MUST_CHECK;

// Two folders are paired by stem, in the order of the truth. Truth without a result gets a path
// that cannot be opened, so that its item fails in its turn. Call pairs_free() whatever the result.
bool pairs_find(const Invocation *invocation, FolderLister list_results, FolderLister list_truth,
                Pairs *pairs, Error *error) MUST_CHECK;
void pairs_free(Pairs *pairs);
