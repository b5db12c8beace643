// Stacks that take turns on one thread.
#pragma once

#include <cstddef>

#ifndef __x86_64__
#include <ucontext.h>
#endif

namespace shim {

struct Fibre {
#ifdef __x86_64__
    void *stack_pointer;
#else
    ucontext_t context;
#endif
};

// `entry` must not return.
void fibre_prepare(Fibre &fibre, char *stack, size_t stack_bytes, void (*entry)());
void fibre_switch(Fibre &from, Fibre &to);

} // namespace shim
