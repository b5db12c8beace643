#include "common/base/thread_pool.h"

#include "common/base/memory.h"
#include "common/base/thread.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
    ThreadPool *pool;
    size_t index;
    pthread_t thread;
} Worker;

struct ThreadPool {
    pthread_mutex_t lock;
    pthread_cond_t work_posted, work_done;
    size_t size;
    size_t open_seats; // workers that may still join the current loop
    size_t busy;       // workers inside it
    bool closing;

    RangeTask task;
    const void *job;
    size_t count, grain;
    atomic_size_t next;

    Worker workers[]; // the first stands for the caller
};

static void run_chunks(ThreadPool *pool, size_t worker) {
    for (;;) {
        const size_t begin = atomic_fetch_add(&pool->next, pool->grain);
        if (begin >= pool->count)
            return;
        const size_t end = pool->count - begin < pool->grain ? pool->count : begin + pool->grain;
        pool->task(pool->job, begin, end, worker);
    }
}

static void *work(void *argument) {
    const Worker *worker = argument;
    ThreadPool *pool = worker->pool;
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing) {
        if (pool->open_seats == 0) {
            pthread_cond_wait(&pool->work_posted, &pool->lock);
            continue;
        }
        pool->open_seats--;
        pool->busy++;
        pthread_mutex_unlock(&pool->lock);
        run_chunks(pool, worker->index);
        pthread_mutex_lock(&pool->lock);
        pool->open_seats = 0;
        if (--pool->busy == 0)
            pthread_cond_signal(&pool->work_done);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

ThreadPool *thread_pool_create(size_t threads, Error *error) {
    ThreadPool *pool = memory_allocate(1, sizeof *pool + threads * sizeof(Worker), error);
    if (!pool)
        return NULL;
    pool->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    pool->work_posted = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    pool->work_done = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    for (pool->size = 1; pool->size < threads; pool->size++) {
        Worker *worker = &pool->workers[pool->size];
        *worker = (Worker){.pool = pool, .index = pool->size};
        if (!thread_start(&worker->thread, STACK_SMALL, work, worker, error)) {
            thread_pool_destroy(pool);
            return NULL;
        }
    }
    return pool;
}

void thread_pool_destroy(ThreadPool *pool) {
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->work_posted);
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 1; i < pool->size; i++)
        pthread_join(pool->workers[i].thread, NULL);
    free(pool);
}

size_t thread_pool_size(const ThreadPool *pool) {
    return pool->size;
}

void thread_pool_run(ThreadPool *pool, size_t count, size_t grain, RangeTask task,
                     const void *job) {
    pool->task = task;
    pool->job = job;
    pool->count = count;
    pool->grain = grain > 0 ? grain : 1;
    atomic_store(&pool->next, 0);
    if (pool->size == 1 || count <= pool->grain) {
        run_chunks(pool, 0);
        return;
    }
    pthread_mutex_lock(&pool->lock);
    pool->open_seats = (count - 1) / pool->grain;
    pthread_cond_broadcast(&pool->work_posted);
    pthread_mutex_unlock(&pool->lock);

    run_chunks(pool, 0);

    // Closing the seats means that a worker which has not woken yet is not waited for.
    pthread_mutex_lock(&pool->lock);
    pool->open_seats = 0;
    while (pool->busy > 0)
        pthread_cond_wait(&pool->work_done, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}
