// Threads that sleep between parallel loops, so that processes sharing cores do not fight.
#pragma once

#include "common/base/error.h"

BEGIN_C_API

typedef struct ThreadPool ThreadPool;

// Does indices [begin, end). `worker` is below thread_pool_size() and picks scratch memory.
typedef void (*RangeTask)(const void *job, size_t begin, size_t end, size_t worker);

// `threads` counts the caller, which works too.
ThreadPool *thread_pool_create(size_t threads, Error *error) MUST_CHECK;
void thread_pool_destroy(ThreadPool *pool);
size_t thread_pool_size(const ThreadPool *pool);

// Runs `task` over [0, count) in chunks of `grain`, and returns when all are done. The chunks do
// not depend on the number of threads, and start in rising order. One caller at a time.
void thread_pool_run(ThreadPool *pool, size_t count, size_t grain, RangeTask task, const void *job);

END_C_API
