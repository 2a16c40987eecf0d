/* Writes results to the alerts' documents, and waits out any outage. */
#pragma once

#include "boom/fetcher.h"
#include "boom/outages.h"
#include "engine/engine.h"
#include "pipeline/sink.h"

/* Borrows its arguments. Each alert's receipt is an sl_job, which becomes a dead letter if the
 * server refuses that one update for good. Closing drops what has not been flushed. */
starling_status sl_mongo_sink_open(const sl_databases *databases, const sl_engine_info *engine,
                                   int64_t enrichment_set, sl_outages *outages, sl_sink **sink,
                                   starling_error *err);
