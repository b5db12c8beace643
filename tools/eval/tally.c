#include "tools/eval/tally.h"

#include "common/base/memory.h"
#include "common/base/text.h"

#include <stdlib.h>
#include <string.h>

static bool add_threshold(Thresholds *thresholds, const char *word, Error *error) {
    double pixels = 0;
    if (!text_parse_number(word, &pixels) || pixels < 0)
        return error_set(error, "'%s' is not a number of pixels", word);
    if (thresholds->count == MAX_THRESHOLDS)
        return error_set(error, "at most %d are allowed", MAX_THRESHOLDS);
    if (thresholds->count > 0 && pixels <= thresholds->pixels[thresholds->count - 1])
        return error_set(error, "%s is not above the one before it", word);
    thresholds->pixels[thresholds->count++] = pixels;
    return true;
}

bool thresholds_parse(const char *text, Thresholds *thresholds, Error *error) {
    char *copy = memory_copy_text(text, error);
    bool ok = copy != NULL;
    thresholds->count = 0;
    for (char *rest = copy; ok && rest;)
        ok = add_threshold(thresholds, text_trim(strsep(&rest, ",")), error);
    free(copy);
    return ok || error_blame(error, "--thresholds");
}

void tally_add(Tally *total, const Tally *tally) {
    total->samples += tally->samples;
    total->known += tally->known;
    total->measured += tally->measured;
    total->error_sum += tally->error_sum;
    total->degree_sum += tally->degree_sum;
    total->judged += tally->judged;
    for (size_t i = 0; i < MAX_THRESHOLDS; i++)
        total->beyond[i] += tally->beyond[i];
    total->outliers += tally->outliers;
}
