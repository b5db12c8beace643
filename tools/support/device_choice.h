// The device that -d, CV_DEVICE and CV_CPU ask for.
#pragma once

#include "kernels/device/device.h"

typedef struct {
    enum { CHOICE_AUTO, CHOICE_CPU, CHOICE_CUDA } kind;
    int ordinal;
    Backend cpu_backend;
} DeviceChoice;

// `option` is the value of -d, or NULL. Call this before any thread starts.
bool device_choice_parse(const char *option, DeviceChoice *choice, Error *error) MUST_CHECK;

// `auto` falls back to the CPU, with a warning where a GPU is present; `cuda` never does.
Device *device_choice_open(const DeviceChoice *choice, size_t threads, Error *error) MUST_CHECK;
