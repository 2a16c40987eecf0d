/* Publishes each job's message at the flush, and waits out any outage. */
#pragma once

#include "boom/babamul/message.h"
#include "boom/queue/queue_source.h"
#include "pipeline/sink.h"

typedef struct {
    atomic_uint_least64_t published[SL_BABAMUL_TOPICS];
} sl_babamul_counts;

/* Borrowed until the sink is closed. */
typedef struct {
    const sl_config *config;
    sl_claims *claims;
    sl_outages *outages;
    sl_babamul_counts *counts;
} sl_babamul_sink_options;

/* Gives each job the message that this sink publishes. */
sl_job_step sl_babamul_step(sl_outages *outages);

/* Each alert's receipt is an sl_job. Closing drops what has not been flushed. */
starling_status sl_babamul_sink_open(const sl_babamul_sink_options *options, sl_sink **sink,
                                     starling_error *err);
