// Threads with small stacks, so that many of them fit under a memory cap.
#pragma once

#include "common/base/error.h"

#include <pthread.h>

typedef enum {
    STACK_SMALL,
    STACK_USUAL, // for a thread that calls a GPU's driver, whose needs are not known
} StackSize;

bool thread_start(pthread_t *thread, StackSize stack, void *(*body)(void *), void *argument,
                  Error *error) MUST_CHECK;
