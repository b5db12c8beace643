// What the names of files show about how they pair. Pairs go by position, so one missing file would
// make all later ones wrong. Names that show nothing are left alone.
#pragma once

#include "common/base/compiler.h"

// Two folders, in natural order: where their numbers slip against each other, marks the positions
// at which they differ.
void pairing_check_folders(char *const *left, char *const *right, size_t count, bool *strays);

// Whether the names hold the numbers 0, 1, 2 and so on.
bool pairing_counts_from_zero(char *const *names, size_t count);

// Files that are taken two by two: marks the first of each pair whose names do not go together.
void pairing_check_two_by_two(char *const *names, size_t count, bool *strays);

// The first of two neighbours that would swap places as decimal numbers, as 1.5 and 1.25 would; or
// `count` if there are none.
size_t pairing_find_decimal_swap(char *const *names, size_t count);
