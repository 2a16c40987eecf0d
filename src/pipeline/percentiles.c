#include "pipeline/percentiles.h"

#include "base/order.h"

#include <stdlib.h>

sl_percentiles sl_durations_percentiles(sl_durations *durations)
{
    size_t count = SL_MIN(durations->added, SL_RECENT_DURATIONS);
    if (count == 0)
        return (sl_percentiles){0};
    int64_t *ns = durations->ns;
    qsort(ns, count, sizeof *ns, sl_order_int64s);
    return (sl_percentiles){ns[count * 50 / 100], ns[count * 95 / 100], ns[count * 99 / 100]};
}
