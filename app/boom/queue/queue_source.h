/* The queue as a source of alerts. Each alert's receipt is its sl_job.
 *
 * An alert that a server cannot serve now is set aside, and the rest of its claim goes on. One more
 * reader than was asked for tries such alerts again, so that they hold up no others. */
#pragma once

#include "boom/fetcher.h"
#include "boom/queue/claims.h"
#include "pipeline/source.h"

/* For a sink that needs more of the stored documents than an alert holds. Runs on the readers'
 * threads, while the documents are at hand, and leaves what it makes in the job. */
typedef struct {
    starling_status (*run)(void *context, const sl_stored_alert *stored, sl_job *job,
                           starling_error *err); /* may be NULL; a failure ends the run */
    void *context;
} sl_job_step;

/* Pointers are borrowed until the source is closed. */
typedef struct {
    sl_claims *claims;
    const sl_databases *databases;
    sl_outages *outages;
    int readers, claim_size;
    sl_load_purpose purpose;
    sl_job_step step;
    int64_t enrichment_set; /* 0 if alerts get none */
    bool until_empty;       /* ends once nothing is queued, set aside or in flight */
} sl_queue_source_options;

starling_status sl_queue_source_open(const sl_queue_source_options *options, sl_source **source,
                                     starling_error *err);
