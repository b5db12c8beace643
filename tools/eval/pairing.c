#include "tools/eval/pairing.h"

#include "common/base/path.h"
#include "common/cli/naming.h"
#include "common/cli/report.h"

#include <stdio.h>

bool pairs_check_usage(const Invocation *invocation, Error *error) {
    if (invocation->list)
        return invocation->listed_pairs ||
               error_set(error, "%s: each line must hold a result, a tab and its truth",
                         source_name(invocation->list));
    return invocation->operand_count == 2 ||
           error_set(error, "expected RESULT TRUTH (-h shows examples)");
}

static bool pair_by_stem(const char *result_folder, const Paths *results, const Paths *truths,
                         Paths *pairs, Error *error) {
    const char *slash = *path_file_name(result_folder) ? "/" : "";
    size_t unused = paths_count(results);
    for (size_t i = 0; i < paths_count(truths); i++) {
        const char *truth = paths_array(truths)[i], *name = path_file_name(truth), *result = NULL;
        char missing[PATH_MAX];
        (void)snprintf(missing, sizeof missing, "%s%s%.*s.*", result_folder, slash,
                       path_stem_length(name), name);
        if (!paths_find(truths, truth, &truth, error) ||
            !paths_find(results, truth, &result, error) ||
            !paths_add(pairs, result ? result : missing, error) || !paths_add(pairs, truth, error))
            return false;
        unused -= result != NULL;
    }
    if (unused == paths_count(results))
        return error_set(
            error, "%s: no file is named like any truth, such as %s; -l pairs files of other names",
            result_folder, paths_array(truths)[0]);
    if (unused > 0)
        report_warning("%s: no truth for %zu of its %zu files", result_folder, unused,
                       paths_count(results));
    return true;
}

bool pairs_find(const Invocation *invocation, FolderLister list_results, FolderLister list_truth,
                Pairs *pairs, Error *error) {
    char **operands = invocation->operands;
    *pairs = (Pairs){.paths = operands, .count = invocation->operand_count / 2};
    if (invocation->list)
        return true;
    pairs->in_step = !folder_exists(operands[0]) || !folder_exists(operands[1]);
    if (pairs->in_step)
        return true;
    Paths results = {0}, truths = {0};
    const bool ok = list_results(operands[0], &results, error) && paths_index(&results, error) &&
                    list_truth(operands[1], &truths, error) && paths_index(&truths, error) &&
                    pair_by_stem(operands[0], &results, &truths, &pairs->owned, error);
    paths_free(&results);
    paths_free(&truths);
    pairs->paths = paths_array(&pairs->owned);
    pairs->count = paths_count(&pairs->owned) / 2;
    return ok;
}

void pairs_free(Pairs *pairs) {
    paths_free(&pairs->owned);
}
