// For LD_PRELOAD: FAILING_ALLOCATION=N fails the process's Nth allocation, and N+ all from the Nth
// on. With 0, the count of allocations is printed at the end. The count starts at main(), because
// the CUDA runtime's constructors crash without memory, and no tool can answer for them.
#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

typedef int Main(int argc, char **argv, char **envp);
typedef void Hook(void);
typedef int StartMain(Main *entry, int argc, char **argv, Hook *init, Hook *fini, Hook *loader_fini,
                      void *stack_end);

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): glibc's own entry points
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
StartMain __libc_start_main;
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static atomic_long allocations;
static long failing;
static bool stays_failing;
static Main *program_main;

static int counted_main(int argc, char **argv, char **envp) {
    const char *text = getenv("FAILING_ALLOCATION");
    char *end = NULL;
    failing = text ? strtol(text, &end, 10) : 0;
    stays_failing = text && *end == '+';
    allocations = 0;
    return program_main(argc, argv, envp);
}

int __libc_start_main(Main *entry, int argc, char **argv, Hook *init, Hook *fini, Hook *loader_fini,
                      void *stack_end) {
    StartMain *start = NULL;
    *(void **)&start = dlsym(RTLD_NEXT, "__libc_start_main");
    program_main = entry;
    return start(counted_main, argc, argv, init, fini, loader_fini, stack_end);
}

__attribute__((destructor)) static void print_count(void) {
    if (failing == 0)
        (void)fprintf(stderr, "%ld\n", (long)allocations);
}

static bool fails(void) {
    const long number = ++allocations;
    const bool failed = stays_failing ? number >= failing : number == failing;
    errno = failed ? ENOMEM : errno;
    return failed;
}

void *malloc(size_t size) {
    return fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size) {
    return fails() ? NULL : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size) {
    return fails() ? NULL : __libc_realloc(ptr, size);
}

int posix_memalign(void **memptr, size_t alignment, size_t size) {
    void *memory = fails() ? NULL : __libc_memalign(alignment, size);
    *memptr = memory ? memory : *memptr;
    return memory ? 0 : ENOMEM;
}
