// The program is linked so that our code's malloc(), calloc() and realloc() come here. Under a
// ration, large requests fail, which keeps every run short, and one that the input's size cannot
// justify is a finding.
#pragma once

#include "common/base/compiler.h"

typedef struct {
    size_t input_size;
    size_t failing_request; // counted from 1; 0 for none
    uint8_t filling;        // of fresh memory: a result that depends on it was never written
} Ration;

void ration_start(Ration ration);

// Returns the number of requests since the start.
size_t ration_end(void);

// The most that one request may ask for each byte of input, until the next call or start.
enum { RATION_PLAIN = 32 };
#define RATION_UNBOUNDED SIZE_MAX
void ration_allow(size_t bytes_per_byte);
