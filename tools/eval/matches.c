#include "tools/eval/matches.h"

#include "common/base/length.h"

#include "tools/eval/region.h"

#include <math.h>

// How far `b` lies from the image of `a`. Not finite where that is at infinity.
static double homography_error(const Homography *homography, Point a, Point b) {
    const double *m = homography->m, depth = m[6] * a.x + m[7] * a.y + m[8];
    return length_of((m[0] * a.x + m[1] * a.y + m[2]) / depth - b.x,
                     (m[3] * a.x + m[4] * a.y + m[5]) / depth - b.y);
}

bool matches_score_pair(MatchRows *matches, const Homography *homography, const Image *kept,
                        const Thresholds *thresholds, Tally *tally, Error *error) {
    const size_t pair = matches->pairs_read++;
    if (pair > 0 && !matches->has_row)
        return error_set(error,
                         "no rows for pair %zu or later; if they have no matches, give each pair "
                         "a table of its own",
                         pair);
    while (matches->has_row && matches->row_pair == pair) {
        Point a, b;
        size_t pixel = 0;
        if (!match_rows_get(matches, &a, &b, error) ||
            (kept->data && !nearest_pixel(kept, a, &pixel, error)) ||
            !match_rows_advance(matches, error))
            return false;
        if (!kept->data || ((const uint8_t *)kept->data)[pixel]) {
            tally->samples++;
            tally_judge(tally, thresholds, homography_error(homography, a, b));
        }
    }
    return true;
}
