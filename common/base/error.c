#include "common/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void error_format(Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
    error->kind = ERROR_FAILURE;
}

void error_prefix(Error *error, const char *subject) {
    const Error cause = *error;
    error_format(error, "%s: %s", subject, cause.text);
    error->kind = cause.kind;
}

bool error_of_system(Error *error, const char *action) {
    const int number = errno;
    error_format(error, "%s%s%s", action ? action : "", action ? ": " : "", strerror(number));
    errno = number;
    return error_as(error, number == ENOMEM ? ERROR_MEMORY : ERROR_FAILURE);
}

bool error_check_range(const char *name, float value, double least, double most, Error *error) {
    return (value >= (float)least && value <= (float)most) ||
           error_set(error, "%s must be from %g to %g, not %g", name, least, most, value);
}
