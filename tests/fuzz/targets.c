// One program holds all targets, so that it is linked once.
#include "tests/fuzz/fuzz.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name; // also of its seeds in seeds.py
    FuzzTarget *run;
} TARGETS[] = {
    {"pnm", fuzz_pnm},           {"y4m", fuzz_y4m},
    {"arrays", fuzz_arrays},     {"png_jpeg", fuzz_png_jpeg},
    {"bmp", fuzz_bmp},           {"tiff", fuzz_tiff},
    {"points", fuzz_points},     {"tables", fuzz_tables},
    {"geometry", fuzz_geometry}, {"arguments", fuzz_arguments},
    {"batch", fuzz_batch},
};

static FuzzTarget *chosen;

// With libFuzzer a failed CHECK comes here, as only a crash makes it save the input.
_Noreturn void __wrap_check_fail(const char *file, int line, const char *format, ...)
    PRINTF_LIKE(3);
void __wrap_check_fail(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)fprintf(stderr, "%s:%d: ", file, line);
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
    va_end(arguments);
    abort();
}

// libFuzzer takes SIGUSR1 as a request to report and stop.
static void stop_fuzzing(int signal_number) {
    (void)signal_number;
    (void)raise(SIGUSR1);
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    static const char option[] = "--target=";
    const char *name = "";
    for (int i = 1; i < *argc; i++)
        if (strncmp((*argv)[i], option, strlen(option)) == 0)
            name = (*argv)[i] + strlen(option);
    for (size_t i = 0; i < COUNT_OF(TARGETS); i++)
        if (strcmp(name, TARGETS[i].name) == 0)
            chosen = TARGETS[i].run;
    CHECK(chosen, "--target=%s: no such target", name);
    CHECK(signal(SIGXCPU, stop_fuzzing) != SIG_ERR, "cannot watch the limit of CPU time");
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    chosen(data, size);
    return 0;
}
