/* The queue as a source of alerts. Each alert's receipt is its sl_job. */
#pragma once

#include "boom/fetcher.h"
#include "boom/queue/claims.h"
#include "pipeline/source.h"

/* Pointers are borrowed until the source is closed. */
typedef struct {
    sl_claims *claims;
    const sl_databases *databases;
    sl_outages *outages;
    int readers, claim_size;
    bool publishes;   /* jobs get their Babamul record */
    bool until_empty; /* ends once nothing is queued or in flight */
} sl_queue_source_options;

starling_status sl_queue_source_open(const sl_queue_source_options *options, sl_source **source,
                                     starling_error *err);
