/* source -> admit -> decode -> batch -> engine -> sinks -> acknowledge, with every stage
 * overlapped. */
#pragma once

#include "base/clock.h"
#include "engine/engine.h"
#include "pipeline/pacer.h"
#include "pipeline/percentiles.h"
#include "pipeline/sink.h"
#include "pipeline/source.h"

/* A busy pipeline commits in groups, which spares the sinks; an idle one commits at once. */
#define SL_LONGEST_UNFLUSHED_NS (250 * SL_MS)

/* Sees each alert on its reader's thread, before any work is spent on it, and may change it or
 * set `*skip`. A failure ends the run. */
typedef struct {
    starling_status (*admit)(void *context, sl_alert *alert, bool *skip, starling_error *err);
    void *context;
} sl_gate;

/* Hears of each batch as it starts, while the pipeline is locked: it must be quick. */
typedef struct {
    void (*record)(void *context, int64_t elapsed_ns, int depth, const sl_pace *pace);
    void *context;
} sl_tracer;

/* Everything is borrowed until sl_pipeline_finish returns. */
typedef struct {
    sl_engine *engine;
    sl_source *source;
    const sl_gate *gates; /* applied in order, until one skips */
    int gate_count;
    sl_sink *const *sinks;
    int sink_count;
    bool no_pacer;
    sl_tracer tracer;       /* optional */
    sl_listener unreadable; /* hears of each input that cannot be read */
} sl_pipeline_options;

typedef struct {
    uint64_t enriched, skipped, unreadable, batches; /* enriched: written to every sink */
    uint64_t scored, fitted;                         /* alerts with every score; with a fit */
    uint64_t reasons[SL_REASON_COUNT];               /* alerts that have each */
    int waiting, running, writing;                   /* batches, now */
    sl_percentiles wait;                             /* a batch, from ready to taken by a worker */
    sl_percentiles latency; /* a batch's first alert, from read to acknowledged */
    int64_t read_ns, decode_ns, engine_ns, sink_ns; /* busy time, summed over a stage's threads */
    int64_t elapsed_ns;
    sl_pace pace;
} sl_pipeline_stats;

/* Alerts a second. */
static inline double sl_pipeline_rate(const sl_pipeline_stats *stats)
{
    return (double)stats->enriched * SL_SECOND / (double)SL_MAX(stats->elapsed_ns, 1);
}

typedef struct sl_pipeline sl_pipeline;

starling_status sl_pipeline_start(const sl_pipeline_options *options, sl_pipeline **pipeline,
                                  starling_error *err);

/* These three may be called from any thread. */
bool sl_pipeline_wait(sl_pipeline *pipeline, int64_t timeout_ns); /* true once the run has ended */
void sl_pipeline_stop(sl_pipeline *pipeline); /* reads no more, and finishes what has been read */
void sl_pipeline_measure(sl_pipeline *pipeline, sl_pipeline_stats *stats);

/* Waits for the end and frees the pipeline. Returns the run's first failure. `stats` may be NULL.
 */
starling_status sl_pipeline_finish(sl_pipeline *pipeline, sl_pipeline_stats *stats,
                                   starling_error *err);
