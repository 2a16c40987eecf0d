#include "base/cpu.h"

#include "base/cgroup.h"

#include <sched.h>

int sl_cpu_count(void)
{
    cpu_set_t allowed;
    int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    int quota = sl_cgroup_cores("");
    return quota < cores ? quota : cores;
}
