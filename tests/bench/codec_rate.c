// usage: codec_rate DISPARITY LEFT RIGHT...
// For scripts/bench: prints the pairs a second that all cores reach with the codecs alone. Each
// pair's two pictures are read and decoded, and DISPARITY is encoded as a KITTI PNG, in memory.
#include "common/base/host.h"
#include "common/base/memory.h"
#include "common/base/thread_pool.h"
#include "common/io/decode.h"
#include "common/io/encode.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    Packet packet;
    Image picture;
    Buffer encoded;
} Storage;

typedef struct {
    char **paths;
    Image disparity;
    Storage *storage; // each worker's
} Job;

static void require(bool done, const Error *error) {
    if (done)
        return;
    (void)fprintf(stderr, "codec_rate: %s\n", error->text);
    _Exit(EXIT_FAILURE);
}

static void code_pairs(const void *context, size_t first, size_t end, size_t worker) {
    const Job *job = context;
    Storage *storage = &job->storage[worker];
    Error error;
    for (size_t pair = first; pair < end; pair++) {
        for (size_t view = 0; view < 2; view++)
            require(reader_read_single(job->paths[2 * pair + view], &storage->packet, &error) &&
                        decode_packet(&storage->packet, CONTENT_GREY, &storage->picture, &error),
                    &error);
        storage->encoded.size = 0;
        require(encode_disparity(&job->disparity, FORMAT_PNG, &storage->encoded, &error), &error);
    }
}

int main(int argc, char **argv) {
    static Job job;
    Error error = {.text = "expected DISPARITY LEFT RIGHT..."};
    require(argc >= 4 && argc % 2 == 0, &error);
    const size_t pairs = (size_t)argc / 2 - 1, threads = host_thread_count();
    job.paths = argv + 2;
    job.storage = memory_allocate(threads, sizeof(Storage), &error);
    require(job.storage && decode_file(argv[1], CONTENT_DISPARITY, &job.disparity, &error), &error);
    ThreadPool *pool = thread_pool_create(threads, &error);
    require(pool, &error);
    const double start = host_time_ms();
    thread_pool_run(pool, pairs, 1, code_pairs, &job);
    printf("%.1f\n", 1000 * (double)pairs / (host_time_ms() - start));
    thread_pool_destroy(pool);
    return EXIT_SUCCESS;
}
