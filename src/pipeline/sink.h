/* Where results go. */
#pragma once

#include "record/result.h"

typedef struct sl_sink sl_sink;

/* The first member of each sink's own state. One thread uses a sink at a time. */
struct sl_sink {
    /* Borrows `results`, and the `alerts` that they belong to (NULL for a table's). */
    starling_status (*write)(sl_sink *self, const sl_alert *alerts, const sl_result *results,
                             size_t count, starling_error *err);
    /* Makes all that was written durable. The pipeline flushes its sinks in their order. NULL if
     * `write` leaves nothing to do. */
    starling_status (*flush)(sl_sink *self, starling_error *err);
    /* Flushes, finishes the output and frees the sink, also when it fails. */
    starling_status (*close)(sl_sink *self, starling_error *err);
    /* Optional. Comes before `close` if the run is unfinished: earlier results must then not give
     * way. */
    void (*abandon)(sl_sink *self);
};

static inline starling_status sl_sink_flush(sl_sink *sink, starling_error *err)
{
    return sink->flush ? sink->flush(sink, err) : STARLING_OK;
}

static inline void sl_sink_abandon(sl_sink *sink)
{
    if (sink->abandon)
        sink->abandon(sink);
}

/* Closes the sink, if there is one, after work that ended in `status`. Returns the first failure.
 */
static inline starling_status sl_sink_close(sl_sink *sink, starling_status status,
                                            starling_error *err)
{
    if (!sink)
        return status;
    if (status != STARLING_OK)
        sl_sink_abandon(sink);
    starling_status closed = sink->close(sink, status == STARLING_OK ? err : NULL);
    return status == STARLING_OK ? closed : status;
}
