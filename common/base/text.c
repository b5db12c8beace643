#include "common/base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT_DIGITS = 18, EXACT_DIGITS = 15 };

char *text_trim(char *text) {
    while (*text == ' ' || *text == '\t')
        text++;
    size_t length = strlen(text);
    while (length > 0 && (text[length - 1] == ' ' || text[length - 1] == '\t'))
        length--;
    text[length] = '\0';
    return text;
}

// Appends the digits at `*text` to `number`, which wraps when it is full, and counts them.
static size_t scan_digits(const char **text, uint64_t *number) {
    size_t count = 0;
    for (; **text >= '0' && **text <= '9'; ++*text, count++)
        *number = *number * 10 + (uint64_t)(**text - '0');
    return count;
}

bool text_parse_number(const char *text, double *value) {
    static const double powers[EXACT_DIGITS + 1] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    const char *at = text + (*text == '-' || *text == '+');
    uint64_t digits = 0;
    const size_t whole = scan_digits(&at, &digits);
    at += *at == '.';
    const size_t decimals = scan_digits(&at, &digits);
    if (whole + decimals == 0)
        return false;
    // Both operands are exact, so this rounds as strtod() does, in a fraction of its time.
    if (*at == '\0' && whole + decimals <= EXACT_DIGITS) {
        *value = (*text == '-' ? -1 : 1) * ((double)digits / powers[decimals]);
        return true;
    }
    if (*at != '\0' && *at != 'e' && *at != 'E')
        return false;
    char *end = NULL;
    *value = strtod(text, &end);
    return *end == '\0' && isfinite(*value);
}

bool text_parse_count(const char *text, size_t *count) {
    uint64_t number = 0;
    const size_t digits = scan_digits(&text, &number);
    *count = (size_t)number;
    return digits > 0 && digits <= COUNT_DIGITS && *text == '\0';
}
