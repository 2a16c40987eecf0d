/* Decides how long to wait before the next batch is started. */
#pragma once

#include "base/base.h"

/* The interval and its terms, in nanoseconds. */
typedef struct {
    int64_t interval_ns;
    double feed_forward_ns, proportional_ns, integral_ns;
    bool bootstrapping;
} sl_pace;
