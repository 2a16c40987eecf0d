/* Recomputes stored alerts and compares the results with the stored ones. Writes to no server. */
#pragma once

#include "boom/config/config.h"
#include "engine/engine.h"

enum { SL_MAX_SHADOW_ALERTS = 10000000 };

typedef struct {
    const sl_config *config;
    sl_engine *engine;
    int alerts; /* the newest that have been enriched */
    sl_listener listener;
} sl_shadow_options;

/* Appends a report for a person. A server that fails ends the run. */
starling_status sl_shadow_run(const sl_shadow_options *options, sl_buffer *report,
                              starling_error *err);
