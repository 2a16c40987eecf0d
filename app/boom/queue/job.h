/* One claimed alert, on its way through the worker. It is the alert's receipt in the pipeline, and
 * all that the source and the sinks share:
 *
 *   the source    fills it in, lets each sl_job_step add to it, and hands the alert out;
 *   the sinks     skip it unless it is wanted, and may condemn it;
 *   the claim     sends it where its fate says, once each of the claim's jobs is released.
 *
 * Whoever is working on the alert owns its job. */
#pragma once

#include "base/buffer.h"

#include <stdatomic.h>

typedef struct sl_claim sl_claim;

typedef enum {
    SL_JOB_UNFINISHED, /* back to the head of the queue */
    SL_JOB_ENRICHED,   /* to the filters */
    SL_JOB_SET_ASIDE,  /* a server cannot serve it now; tried again later */
    SL_JOB_DEAD        /* to the dead letters */
} sl_job_fate;

typedef struct {
    int topic;
    sl_buffer record; /* empty if the alert is not to be published */
} sl_job_message;

typedef struct {
    int64_t candid; /* first, for sl_order_int64s */
    sl_claim *claim;
    const atomic_bool *lost; /* its claim went back to the queue: more work on it is wasted */
    int64_t waited_ms;       /* for how long it has been set aside so far */
    char prefix[4];          /* of the candid in the filter queue: ZTF's programid and a comma */
    sl_buffer earlier;       /* BSON: the results that the alert has already; empty if none */
    sl_job_fate fate;
    char cause[256]; /* "kind: detail", if it is set aside or dead */
    sl_job_message message;
} sl_job;

/* Makes it a dead letter. */
void sl_job_condemn(sl_job *job, const char *format, ...) SL_PRINTF(2, 3);

static inline bool sl_job_is_wanted(const sl_job *job)
{
    return !*job->lost && job->fate != SL_JOB_DEAD;
}

/* Condemns it instead if it has waited for `patience_ms` already. */
void sl_job_set_aside(sl_job *job, const char *cause, int64_t patience_ms);

enum { SL_SHORTEST_PAUSE_MS = 250, SL_LONGEST_PAUSE_MS = 30000 };

/* Before the next try of a job that is set aside. */
static inline int64_t sl_job_pause_ms(const sl_job *job)
{
    return SL_MAX(SL_SHORTEST_PAUSE_MS, SL_MIN(job->waited_ms / 2, SL_LONGEST_PAUSE_MS));
}
