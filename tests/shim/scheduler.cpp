#include "tests/shim/scheduler.h"

#include "tests/shim/fibre.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sys/mman.h>
#include <vector>

uint3 threadIdx, blockIdx;
dim3 blockDim, gridDim;

namespace shim {

void *dynamic_shared_memory;

namespace {

constexpr unsigned MAX_THREADS = 1024;
constexpr size_t STACK_BYTES = 256 * 1024 + 320; // the odd part spreads stacks over cache sets

struct Thread {
    Fibre fibre;
    uint3 index;
    unsigned mask, source_lane; // of the warp operation that it waits in
    uint64_t value, result;
};

struct Warp {
    unsigned present, runnable, waiting; // sets of lanes
};

Thread threads[MAX_THREADS];
Warp warps[MAX_THREADS / LANES];
Fibre scheduler;
const std::function<void()> *kernel_body;
unsigned thread_count, warp_count, current, finished;
unsigned barrier_arrivals;
bool reversed;

// Goes straight to another lane of the warp where one can run.
void switch_from(Fibre &from, unsigned warp) {
    const unsigned runnable = warps[warp].runnable;
    if (runnable == 0) {
        fibre_switch(from, scheduler);
        return;
    }
    current = warp * LANES + (reversed ? 31 - __builtin_clz(runnable) : __builtin_ctz(runnable));
    threadIdx = threads[current].index;
    if (&from != &threads[current].fibre)
        fibre_switch(from, threads[current].fibre);
}

void suspend() {
    warps[current / LANES].runnable &= ~(1u << lane_id());
    switch_from(threads[current].fibre, current / LANES);
}

// Never returns: the fibre is resumed to serve the same thread of the next block.
void thread_main() {
    for (;;) {
        (*kernel_body)();
        finished++;
        suspend();
    }
}

void prepare_threads() {
    static char *stacks;
    if (!stacks) {
        void *memory = mmap(nullptr, MAX_THREADS * STACK_BYTES, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (memory == MAP_FAILED)
            fail("no memory for stacks");
        stacks = static_cast<char *>(memory);
        for (unsigned i = 0; i < MAX_THREADS; i++)
            fibre_prepare(threads[i].fibre, stacks + i * STACK_BYTES, STACK_BYTES, thread_main);
    }
    thread_count = blockDim.x * blockDim.y * blockDim.z;
    warp_count = (thread_count + LANES - 1) / LANES;
    memset(warps, 0, sizeof warps);
    for (unsigned i = 0; i < thread_count; i++) {
        threads[i].index = {i % blockDim.x, i / blockDim.x % blockDim.y,
                            i / (blockDim.x * blockDim.y)};
        warps[i / LANES].present |= 1u << i % LANES;
    }
}

void release_all() {
    for (unsigned w = 0; w < warp_count; w++)
        warps[w].runnable = warps[w].present;
}

void run_block() {
    finished = 0;
    while (finished < thread_count) {
        barrier_arrivals = 0;
        release_all();
        for (unsigned w = 0; w < warp_count; w++)
            switch_from(scheduler, reversed ? warp_count - 1 - w : w);
        if (barrier_arrivals != thread_count && finished != thread_count)
            fail("some threads wait at a barrier or a warp operation that others never reach");
    }
}

void finish_warp_operation(Thread *lanes, unsigned mask, Fold fold) {
    uint64_t folded = lanes[__builtin_ctz(mask)].value;
    for (unsigned rest = mask & (mask - 1); fold && rest != 0; rest &= rest - 1)
        folded = fold(folded, lanes[__builtin_ctz(rest)].value);
    for (unsigned rest = mask; rest != 0; rest &= rest - 1) {
        Thread &lane = lanes[__builtin_ctz(rest)];
        if (lane.mask != mask)
            fail("the lanes of a warp operation disagree on its mask");
        const bool defined = (mask >> lane.source_lane & 1) != 0;
        lane.result = fold ? folded : defined ? lanes[lane.source_lane].value : ~uint64_t{0};
    }
}

uint64_t warp_operation(unsigned mask, uint64_t value, unsigned source_lane, Fold fold) {
    Warp &warp = warps[current / LANES];
    Thread &thread = threads[current];
    if ((mask >> lane_id() & 1) == 0)
        fail("a lane is missing from its own mask");
    mask &= warp.present;
    thread.mask = mask;
    thread.value = value;
    thread.source_lane = source_lane;
    warp.waiting |= 1u << lane_id();
    if ((warp.waiting & mask) != mask) {
        suspend();
        return thread.result;
    }
    finish_warp_operation(&thread - lane_id(), mask, fold);
    warp.waiting &= ~mask;
    warp.runnable |= mask;
    return thread.result;
}

} // namespace

void run_grid(dim3 grid, dim3 block, size_t shared_bytes, const std::function<void()> &kernel) {
    static bool blocks_reversed;
    blocks_reversed = !blocks_reversed;
    gridDim = grid;
    blockDim = block;
    kernel_body = &kernel;
    prepare_threads();
    std::vector<unsigned char> shared(shared_bytes);
    const size_t blocks = size_t{grid.x} * grid.y * grid.z;
    for (size_t turn = 0; turn < blocks; turn++) {
        const size_t b = blocks_reversed ? blocks - 1 - turn : turn;
        blockIdx = {unsigned(b % grid.x), unsigned(b / grid.x % grid.y),
                    unsigned(b / grid.x / grid.y)};
        shared.assign(shared_bytes, 0xff);
        dynamic_shared_memory = shared.data();
        reversed = !reversed;
        run_block();
    }
    dynamic_shared_memory = nullptr;
}

void block_barrier() {
    barrier_arrivals++;
    suspend();
}

unsigned lane_id() {
    return current % LANES;
}

uint64_t warp_shuffle(unsigned mask, uint64_t value, unsigned source_lane) {
    return warp_operation(mask, value, source_lane, nullptr);
}

uint64_t warp_fold(unsigned mask, uint64_t value, Fold fold) {
    return warp_operation(mask, value, 0, fold);
}

void fail(const char *what) {
    (void)fprintf(stderr, "CUDA shim: block (%u, %u, %u): %s\n", blockIdx.x, blockIdx.y, blockIdx.z,
                  what);
    abort();
}

} // namespace shim
