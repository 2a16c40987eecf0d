/* Percentiles of the most recent durations. */
#pragma once

#include "base/base.h"

enum { SL_RECENT_DURATIONS = 1024 };

typedef struct {
    int64_t ns[SL_RECENT_DURATIONS];
    uint64_t added;
} sl_durations;

typedef struct {
    int64_t p50_ns, p95_ns, p99_ns;
} sl_percentiles;

static inline void sl_durations_add(sl_durations *durations, int64_t ns)
{
    durations->ns[durations->added++ % SL_RECENT_DURATIONS] = ns;
}

/* Sorts `durations`, so give it a copy. Zeros if there are none. */
sl_percentiles sl_durations_percentiles(sl_durations *durations);
