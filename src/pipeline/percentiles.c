#include "pipeline/percentiles.h"

#include <stdlib.h>

static int ascending(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

sl_percentiles sl_durations_percentiles(sl_durations *durations)
{
    size_t count = SL_MIN(durations->added, SL_RECENT_DURATIONS);
    if (count == 0)
        return (sl_percentiles){0};
    int64_t *ns = durations->ns;
    qsort(ns, count, sizeof *ns, ascending);
    return (sl_percentiles){ns[count * 50 / 100], ns[count * 95 / 100], ns[count * 99 / 100]};
}
