// What is being converted: pictures, flow, disparity or points.
#pragma once

#include "common/io/reader.h"

typedef enum { KIND_AUTO, KIND_IMAGE, KIND_FLOW, KIND_DISPARITY, KIND_POINTS } Kind;

// The words of -t, ending with NULL.
extern const char *const KIND_NAMES[];

// What a kind is written as, the default first; ends with FORMAT_UNKNOWN. KIND_AUTO has them all.
const Format *kind_formats(Kind kind);
bool kind_has_format(Kind kind, Format format);

// The kind that `format`, which is FORMAT_UNKNOWN where none was asked for, and the first readable
// input call for. A pipe that had to be looked into comes back, unconsumed, as `*opened`.
Kind kind_infer(Format format, char *const *operands, size_t operand_count, Reader **opened);
