/* Decides how long to wait before the next batch is started, so that the workers never starve and
 * little waits in front of them. A pure function of its measurements: no clock, no threads. */
#pragma once

#include "base/base.h"

#define SL_PACE_HOLD (INT64_MAX / 2) /* an interval: start nothing until a batch completes */

/* Totals since the run began, except `depth`. */
typedef struct {
    int64_t now_ns;
    int64_t busy_ns; /* each completed batch's processing time, as its worker measured it */
    uint64_t started, completed;
    int depth; /* batches that are ready and wait for a worker, from now on */
} sl_pace_measurement;

/* The time from the last start to the next, and its terms. */
typedef struct {
    int64_t interval_ns;
    double feed_forward_ns, proportional_ns, integral_ns;
    bool bootstrapping;
} sl_pace;

typedef struct {
    int workers;
    sl_pace_measurement last;
    double average_ns;        /* processing time of a batch; 0 until one has completed */
    double depth;             /* smoothed */
    double integral;          /* a share of the feed-forward interval */
    uint64_t bootstrap_until; /* batches start at once until this many have started */
    sl_pace pace;
} sl_pacer;

sl_pacer sl_pacer_initial(int workers);

/* To be called whenever a total or the depth changes. */
sl_pacer sl_pacer_step(sl_pacer pacer, sl_pace_measurement measured);
