#include "common/batch/pairing.h"

#include "common/base/folder.h"
#include "common/base/path.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Two cameras' times for one frame differ by much less than the time between frames.
static const long double SAME_MOMENT = 0.25L;

static const char DIGITS[] = "0123456789";

// Names, and the lengths of what all their stems start and end with.
typedef struct {
    char *const *names;
    size_t count, prefix, suffix;
} Series;

// The part of a name that tells it from the others of its series.
typedef struct {
    char text[PATH_MAX];
} Label;

static bool is_digit(char character) {
    return isdigit((unsigned char)character);
}

static size_t stem_end(const char *path) {
    const char *name = path_file_name(path);
    return (size_t)(name - path) + (size_t)path_stem_length(name);
}

// No number is cut in two.
static Series find_series(char *const *names, size_t count) {
    const char *first = names[0];
    const size_t first_end = stem_end(first);
    size_t prefix = first_end, suffix = first_end;
    for (size_t i = 1; i < count; i++) {
        const size_t end = stem_end(names[i]);
        size_t same = 0;
        while (same < prefix && same < end && names[i][same] == first[same])
            same++;
        prefix = same;
        for (same = 0; same < suffix && same < end &&
                       names[i][end - 1 - same] == first[first_end - 1 - same];)
            same++;
        suffix = same;
    }
    while (prefix > 0 && (is_digit(first[prefix - 1]) || first[prefix - 1] == '.'))
        prefix--;
    while (suffix > 0 && is_digit(first[first_end - suffix]))
        suffix--;
    return (Series){names, count, prefix, suffix};
}

static const char *label_of(const Series *series, size_t index, Label *label) {
    const char *name = series->names[index];
    const size_t end = stem_end(name) - series->suffix;
    const int length = end > series->prefix ? (int)(end - series->prefix) : 0;
    (void)snprintf(label->text, sizeof label->text, "%.*s", length, name + series->prefix);
    return label->text;
}

// NaN where the label is no plain number. A long double holds a time in nanoseconds.
static long double number_of(const Series *series, size_t index) {
    Label label;
    const char *text = label_of(series, index, &label);
    char *end = NULL;
    const long double number = strtold(text, &end);
    return *text && !*end && !text[strspn(text, "0123456789.")] ? number : NAN;
}

// Also for a label of several numbers, such as a date or an index and a time: their digits in a row
// rise with it.
static long double moment_of(const Series *series, size_t index) {
    Label label;
    long double moment = number_of(series, index);
    const char *text = label_of(series, index, &label);
    if (!isnan(moment) || !*text || text[strspn(text, "0123456789.:_-T ")])
        return moment;
    for (moment = 0; *text; text++)
        moment = is_digit(*text) ? 10 * moment + (*text - '0') : moment;
    return moment;
}

static int compare_labels(const Series *left, size_t a, const Series *right, size_t b) {
    Label first, second;
    return folder_compare_names(label_of(left, a, &first), label_of(right, b, &second));
}

// To the nearer neighbour.
static long double spacing_at(const Series *series, size_t index) {
    const long double moment = moment_of(series, index);
    return fminl(index > 0 ? moment - moment_of(series, index - 1) : NAN,
                 index + 1 < series->count ? moment_of(series, index + 1) - moment : NAN);
}

static bool are_alike(const Series *left, size_t a, const Series *right, size_t b) {
    return compare_labels(left, a, right, b) == 0 ||
           fabsl(moment_of(left, a) - moment_of(right, b)) <
               SAME_MOMENT * fminl(spacing_at(left, a), spacing_at(right, b));
}

// Whether a right name that is unlike its partner is like another left one, or is an exception.
// Both lists rise, so `below` only moves on.
static bool slips(const Series *left, const Series *right, size_t count) {
    size_t unlike = 0;
    for (size_t i = 0, below = 0; i < count; i++) {
        if (are_alike(left, i, right, i))
            continue;
        unlike++;
        while (below + 2 < count && compare_labels(left, below + 1, right, i) <= 0)
            below++;
        if (are_alike(left, below, right, i) || are_alike(left, below + 1, right, i))
            return true;
    }
    return unlike > 0 && 2 * unlike < count;
}

// First by whole stems, and then by what varies in each folder, as in left_7 and right_7.
void pairing_check_folders(char *const *left, char *const *right, size_t count, bool *strays) {
    if (count < 2)
        return;
    const Series ways[][2] = {{{left, count, 0, 0}, {right, count, 0, 0}},
                              {find_series(left, count), find_series(right, count)}};
    const Series *way = slips(&ways[0][0], &ways[0][1], count) ? ways[0] : ways[1];
    const bool slipped = way == ways[0] || slips(&way[0], &way[1], count);
    for (size_t i = 0; slipped && i < count; i++)
        strays[i] = !are_alike(&way[0], i, &way[1], i);
}

bool pairing_counts_from_zero(char *const *names, size_t count) {
    const Series series = find_series(names, count);
    return number_of(&series, 0) == 0 && number_of(&series, count - 1) == (long double)count - 1;
}

// Whether two neighbours differ only in their last number or word, as 000007_10 and 000007_11 do.
static bool share_scene(const Series *series, size_t index) {
    Label labels[2];
    for (size_t i = 0; i < 2; i++) {
        char *text = labels[i].text, *end = text + strlen(label_of(series, index + i, &labels[i]));
        const bool number = end > text && is_digit(end[-1]);
        while (end > text && (number ? is_digit(end[-1]) : isalpha((unsigned char)end[-1])))
            end--;
        *end = '\0';
    }
    return strcmp(labels[0].text, labels[1].text) == 0;
}

// Applies where at least half of the files are in scenes of exactly two.
static bool check_scenes(const Series *series, size_t count, bool *strays) {
    size_t coupled = 0;
    for (size_t i = 0, size = 1; i < count; i++, size++) {
        if (i + 1 < count && share_scene(series, i))
            continue;
        coupled += size == 2 ? size : 0;
        size = 0;
    }
    for (size_t i = 0; 2 * coupled >= count && i + 1 < count; i += 2)
        strays[i] = !share_scene(series, i);
    return 2 * coupled >= count;
}

// NaN beyond the last name.
static long double step_after(const Series *series, size_t index) {
    return index + 1 < series->count ? number_of(series, index + 1) - number_of(series, index)
                                     : NAN;
}

// The shortest of the first steps that a third of all neighbours keep within a tenth; or else 1.
static long double usual_step(const Series *series, size_t count) {
    enum { CANDIDATES = 4, LEAST_KEEPING = 3 };
    long double usual = INFINITY;
    for (size_t candidate = 0; candidate < CANDIDATES; candidate++) {
        const long double step = step_after(series, candidate);
        size_t keeping = 0;
        for (size_t i = 0; step < usual && i < count; i++)
            keeping += fabsl(step_after(series, i) - step) < step / 10;
        usual = keeping >= LEAST_KEEPING && 3 * keeping >= count ? step : usual;
    }
    return usual < INFINITY ? usual : 1;
}

// In a numbering with few gaps, pairs start at every other step. Among picked pairs such as 10, 11,
// 20 and 21, a file is astray if its number goes with that of its other neighbour.
static void check_numbers(const Series *series, size_t count, bool *strays) {
    const long double unit = usual_step(series, count);
    long double place = 0, before = NAN;
    bool has_run = false;
    for (size_t i = 0; i + 1 < count; i++) {
        const long double steps = roundl(step_after(series, i) / unit);
        has_run |= steps == 1 && before == 1;
        place += before = steps;
    }
    const bool dense = has_run && place < 1.5L * (long double)count;
    place = before = 0;
    for (size_t i = 0; i + 1 < count; i += 2) {
        const long double within = roundl(step_after(series, i) / unit);
        const long double after = roundl(step_after(series, i + 1) / unit);
        strays[i] =
            within == 1 ? dense && fmodl(place, 2) != 0 : dense || after == 1 || before == 1;
        place += within + (before = after);
    }
}

// Files in any other order were put so on purpose.
void pairing_check_two_by_two(char *const *names, size_t count, bool *strays) {
    for (size_t i = 1; i < count; i++)
        if (folder_compare_names(names[i - 1], names[i]) >= 0)
            return;
    const Series series = find_series(names, count);
    if (!check_scenes(&series, count, strays))
        check_numbers(&series, count, strays);
}

static bool swap_as_decimals(const char *a, const char *b) {
    size_t same = 0;
    while (a[same] && a[same] == b[same])
        same++;
    size_t start = same;
    while (start > 0 && is_digit(a[start - 1]))
        start--;
    if (start < 2 || a[start - 1] != '.' || !is_digit(a[start - 2]) || !strspn(b + start, DIGITS))
        return false;
    return is_digit(a[same]) && (!is_digit(b[same]) || a[same] > b[same]);
}

size_t pairing_find_decimal_swap(char *const *names, size_t count) {
    for (size_t i = 0; i + 1 < count; i++)
        if (swap_as_decimals(names[i], names[i + 1]))
            return i;
    return count;
}
