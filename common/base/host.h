// What this process may use of the machine.
#pragma once

#include "common/base/compiler.h"

BEGIN_C_API

// The least of the affinity mask, the cgroup quota and SLURM_CPUS_PER_TASK.
size_t host_thread_count(void);

// Bytes that can be allocated without swapping or passing the cgroup's or the process's limit.
size_t host_free_memory(void);

// Bytes that this process has allocated and filled.
size_t host_resident_memory(void);

// Under a limit on address space, keeps threads from reserving 64 MiB of it each. Call it before
// they start.
void host_fit_heap_to_limit(void);

// Milliseconds on a steady clock.
double host_time_ms(void);

END_C_API
