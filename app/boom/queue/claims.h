/* The alerts that this worker holds: taken from the queue, kept under lease, and settled. */
#pragma once

#include "boom/outages.h"
#include "boom/queue/claim.h"

typedef struct {
    uint64_t finished, dead; /* settled by this worker */
    uint64_t set_aside;      /* by this worker, for the first time */
    uint64_t reclaimed;      /* returned to the queue from overdue lists */
    uint64_t lost;           /* taken from this worker */
    sl_depths depths;        /* at the last renewal */
} sl_claim_counts;

typedef struct sl_claims sl_claims;

/* Starts a thread that renews this worker's leases and reclaims the lists of dead workers.
 * `config` and `outages` are borrowed. */
starling_status sl_claims_open(const sl_config *config, const char *queue, sl_outages *outages,
                               sl_claims **claims, starling_error *err);

/* Settles what is still held, which returns unfinished alerts to the queue. If the worker has
 * `failed`, that counts as an attempt against each. Also queues what is set aside, since this may
 * be the last worker that knows of it. */
sl_claim_counts sl_claims_close(sl_claims *claims, bool failed);

/* The rest may be called from any thread. */

/* One attempt. `*claim` is NULL if there is no work. A claim lasts until each of its jobs has been
 * released. */
starling_status sl_claims_take(sl_claims *claims, sl_claim_from from, int limit, sl_claim **claim,
                               starling_error *err);

/* Ends the work on a job. A claim's last release settles it, and waits out an outage to do so. */
starling_status sl_claims_release(sl_claims *claims, sl_job *job, starling_error *err);

/* Renews the leases now and brings each claim's `lost` up to date. Waits out an outage. */
starling_status sl_claims_confirm(sl_claims *claims, starling_error *err);

/* True if the queue is empty, and nothing from it is held by any worker or set aside. */
bool sl_claims_drained(sl_claims *claims);

sl_claim_counts sl_claims_counts(sl_claims *claims); /* never waits for Valkey */
const char *sl_claims_worker_id(const sl_claims *claims);
