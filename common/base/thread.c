#include "common/base/thread.h"

#include "common/base/memory.h"

#include <string.h>

enum { SMALL_STACK_BYTES = MEBIBYTE };

bool thread_start(pthread_t *thread, StackSize stack, void *(*body)(void *), void *argument,
                  Error *error) {
    pthread_attr_t attributes;
    int refusal = pthread_attr_init(&attributes);
    if (refusal == 0) {
        if (stack == STACK_SMALL)
            refusal = pthread_attr_setstacksize(&attributes, SMALL_STACK_BYTES);
        if (refusal == 0)
            refusal = pthread_create(thread, &attributes, body, argument);
        pthread_attr_destroy(&attributes);
    }
    return refusal == 0 || error_set(error, "cannot start a thread: %s", strerror(refusal));
}
