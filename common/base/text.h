// Words and numbers within a line of text.
#pragma once

#include "common/base/compiler.h"

// Cuts off spaces and tabs at both ends.
char *text_trim(char *text);

// Whether all of `text` is one finite decimal number, such as -1, .5 or 2.5e+03.
bool text_parse_number(const char *text, double *value) MUST_CHECK;

// Whether all of `text` is digits, at most 18 of them.
bool text_parse_count(const char *text, size_t *count) MUST_CHECK;
