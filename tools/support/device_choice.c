#include "tools/support/device_choice.h"

#include "common/cli/report.h"

#include <stdlib.h>
#include <string.h>

static const char *environment(const char *name, const char *otherwise) {
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

static bool parse_name(const char *name, DeviceChoice *choice) {
    enum { PREFIX = sizeof "cuda:" - 1, MAX_DIGITS = 4 };
    choice->kind = strcmp(name, "auto") == 0  ? CHOICE_AUTO
                   : strcmp(name, "cpu") == 0 ? CHOICE_CPU
                                              : CHOICE_CUDA;
    if (choice->kind != CHOICE_CUDA || strcmp(name, "cuda") == 0)
        return true;
    if (strncmp(name, "cuda:", PREFIX) != 0)
        return false;
    const size_t digits = strspn(name + PREFIX, "0123456789");
    choice->ordinal = digits <= MAX_DIGITS ? (int)strtol(name + PREFIX, NULL, 10) : 0;
    return digits > 0 && digits <= MAX_DIGITS && name[PREFIX + digits] == '\0';
}

bool device_choice_parse(const char *option, DeviceChoice *choice, Error *error) {
    *choice = (DeviceChoice){.cpu_backend = device_best_cpu_backend()};
    const char *name = option ? option : environment("CV_DEVICE", "auto");
    if (!parse_name(name, choice))
        return error_set(error, "%s: '%s' is not one of auto, cpu, cuda, cuda:N",
                         option ? "-d/--device" : "CV_DEVICE", name);
    const char *instruction_set = environment("CV_CPU", "auto");
    if (strcmp(instruction_set, "baseline") == 0)
        choice->cpu_backend = BACKEND_BASELINE;
    else if (strcmp(instruction_set, "auto") != 0)
        return error_set(error, "CV_CPU: '%s' is not one of auto, baseline", instruction_set);
    // One stream needs one connection, and the context starts a quarter sooner. Only a hint.
    (void)setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
    return true;
}

Device *device_choice_open(const DeviceChoice *choice, size_t threads, Error *error) {
    if (choice->kind != CHOICE_CPU) {
        bool gpu_present = false;
        Device *gpu = device_open_cuda(choice->ordinal, &gpu_present, error);
        if (gpu || choice->kind == CHOICE_CUDA)
            return gpu;
        if (gpu_present)
            report_warning("%s; using the CPU", error->text);
    }
    return device_open_cpu(choice->cpu_backend, threads, error);
}
