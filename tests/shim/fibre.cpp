#include "tests/shim/fibre.h"

#ifdef __x86_64__

// swapcontext() makes a system call, which would be most of the time of a kernel that shuffles.
extern "C" void shim_switch_stack(void **from, void *to);
asm(R"(
    .pushsection .text
    .globl shim_switch_stack
shim_switch_stack:
    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
    ret
    .popsection
)");

void shim::fibre_prepare(Fibre &fibre, char *stack, size_t stack_bytes, void (*entry)()) {
    constexpr int SAVED_REGISTERS = 6;
    void **top = reinterpret_cast<void **>(stack + stack_bytes);
    top[-1] = nullptr; // where a caller's address would be
    top[-2] = reinterpret_cast<void *>(entry);
    fibre.stack_pointer = top - 2 - SAVED_REGISTERS;
}

void shim::fibre_switch(Fibre &from, Fibre &to) {
    shim_switch_stack(&from.stack_pointer, to.stack_pointer);
}

#else

void shim::fibre_prepare(Fibre &fibre, char *stack, size_t stack_bytes, void (*entry)()) {
    getcontext(&fibre.context);
    fibre.context.uc_stack = {stack, 0, stack_bytes};
    makecontext(&fibre.context, entry, 0);
}

void shim::fibre_switch(Fibre &from, Fibre &to) {
    swapcontext(&from.context, &to.context);
}

#endif
