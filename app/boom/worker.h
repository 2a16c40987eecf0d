/* BOOM's enrichment worker: queue -> MongoDB and cutouts -> pipeline -> MongoDB -> Babamul ->
 * filter queue. */
#pragma once

#include "boom/queue/claims.h"
#include "pipeline/pipeline.h"

#define SL_DEFAULT_METRICS_ADDRESS "127.0.0.1:9464"

typedef struct {
    const sl_config *config;
    sl_engine *engine;
    const char *backfill; /* NULL, or another queue than the live one; it writes MongoDB only */
    const char *metrics;  /* as the setting of that name */
    int batch_size;       /* the most alerts in one claim */
    bool until_empty;
    bool (*stop_requested)(void);
    /* Must not return: a thread that hangs in a device can be neither stopped nor waited for. */
    void (*end_process)(const starling_error *cause);
    sl_listener listener;
} sl_worker_options;

typedef struct {
    sl_pipeline_stats pipeline;
    sl_claim_counts claims;
} sl_worker_summary;

/* Runs until it is stopped or, if so asked, drained. No outage of a server ends it. */
starling_status sl_worker_run(const sl_worker_options *options, sl_worker_summary *summary,
                              starling_error *err);
