/* A pipeline between a source and a sink that follow a script, and keep count of what happens. */
#pragma once

#include "pipeline/pipeline.h"

enum { MOST_READERS = 4, MOST_ALERTS = 4000 };

/* Reader r gives the candids r + 1, r + 1 + readers, ... up to `alerts`, each `copies` times. */
typedef struct {
    sl_source source;
    sl_sink sink;
    const char *device;
    int alerts, copies;
    bool endless;                                          /* idles instead of ending */
    int64_t unreadable_at, source_fails_at, sink_fails_at; /* candids; 0 is never */
    bool flush_fails;
    void (*amend)(sl_alert *alert); /* optional; sees each alert as it is read */

    int given[MOST_READERS], read, acknowledged;
    int64_t order[MOST_ALERTS];
    int written, flushed;
} script;

extern script play;

void begin_script(int readers, int alerts);

/* Fails the test if an alert is acknowledged before it is durable, or out of its reader's order.
 * An endless source is stopped once `stop_after` alerts have been acknowledged. */
starling_status run_script(int stop_after, sl_pipeline_stats *stats, starling_error *failure);
