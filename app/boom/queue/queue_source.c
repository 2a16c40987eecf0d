#include "boom/queue/queue_source.h"

#include "survey/ztf/candidate.h"
#include <inttypes.h>

#define IDLE_NS (50 * SL_MS)

typedef struct {
    sl_fetcher *fetcher;
    sl_job *jobs; /* of the claim being handed out */
    size_t next, count;
    int64_t resume_ns; /* when to try Valkey again */
} reader_state;

typedef struct {
    sl_source source;
    sl_queue_source_options options;
    reader_state readers[SL_MAX_READERS];
} queue_source;

static starling_status load(queue_source *self, reader_state *reader, const sl_claim *claim,
                            starling_error *err)
{
    int64_t *candids = sl_fetcher_want(reader->fetcher, claim->count);
    if (!candids)
        return sl_out_of_memory(err);
    for (size_t i = 0; i < claim->count; i++)
        candids[i] = claim->jobs[i].candid;
    sl_outages *outages = self->options.outages;
    SL_TRY(sl_outages_retry(outages, SL_OPERATION_READ, sl_fetcher_load_documents, reader->fetcher,
                            err));
    SL_TRY(sl_outages_retry(outages, SL_OPERATION_CUTOUTS, sl_fetcher_load_cutouts, reader->fetcher,
                            err));
    reader->jobs = claim->jobs;
    reader->count = claim->count;
    reader->next = 0;
    return STARLING_OK;
}

/* Leaves the reader with no jobs if there is none to be had just now. */
static starling_status take_more(queue_source *self, reader_state *reader, bool *drained,
                                 starling_error *err)
{
    sl_outages *outages = self->options.outages;
    /* A worker that cannot finish alerts leaves them to those that can. */
    if (sl_now_ns() < reader->resume_ns || sl_outages_blocked_ns(outages) > 0)
        return STARLING_OK;
    sl_claim *claim;
    starling_status status =
        sl_claims_take(self->options.claims, self->options.claim_size, &claim, err);
    if (status == STARLING_IO_ERROR) {
        reader->resume_ns = sl_now_ns() + sl_outages_failed(outages, SL_OPERATION_CLAIM, err);
        return STARLING_OK;
    }
    SL_TRY(status);
    sl_outages_succeeded(outages, SL_OPERATION_CLAIM);
    if (claim)
        return load(self, reader, claim, err);
    *drained = self->options.until_empty && sl_claims_drained(self->options.claims);
    return STARLING_OK;
}

/* An alert that cannot be published is still enriched and forwarded. */
static starling_status prepare_message(queue_source *self, sl_job *job,
                                       const sl_babamul_input *stored, starling_error *err)
{
    starling_status status =
        sl_babamul_encode(stored, &job->babamul_record, &job->babamul_topic, err);
    if (status != STARLING_BAD_INPUT)
        return status;
    sl_tell(&self->options.outages->listener, "candid %" PRId64 " is left off Babamul: %s",
            job->candid, err->message);
    return STARLING_OK;
}

/* Gives the alert its receipt, or else releases the job. The claim can be freed as soon as its last
 * job is handed out, so the reader keeps its own count. */
static starling_status hand_out(queue_source *self, reader_state *reader, sl_alert *alert,
                                starling_error *err)
{
    size_t index = reader->next++;
    sl_job *job = &reader->jobs[index];
    if (job->claim->lost)
        return sl_claims_release(self->options.claims, job, err);

    sl_babamul_input stored;
    starling_status status = sl_fetcher_read(reader->fetcher, index, alert, &stored, err);
    if (status == STARLING_BAD_INPUT) {
        snprintf(job->dead_reason, sizeof job->dead_reason, "%s", err->message);
        return sl_claims_release(self->options.claims, job, err);
    }
    SL_TRY(status);
    if (self->options.publishes)
        SL_TRY(prepare_message(self, job, &stored, err));
    job->programid = (int)alert->candidate.values[SL_CANDIDATE_programid];
    alert->receipt = job;
    return STARLING_OK;
}

static sl_read read_alert(sl_source *source, int number, sl_alert *alert, starling_error *err)
{
    queue_source *self = (queue_source *)source;
    reader_state *reader = &self->readers[number];
    bool drained = false;
    starling_status status = STARLING_OK;
    if (reader->next == reader->count)
        status = take_more(self, reader, &drained, err);
    bool idle = reader->next == reader->count;
    while (status == STARLING_OK && !alert->receipt && reader->next < reader->count)
        status = hand_out(self, reader, alert, err);

    if (status == STARLING_CANCELLED || drained)
        return SL_READ_END;
    if (status != STARLING_OK)
        return SL_READ_FAILED;
    if (idle)
        sl_sleep_ns(IDLE_NS);
    return alert->receipt ? SL_READ_ALERT : SL_READ_IDLE;
}

static starling_status acknowledge(sl_source *source, void *const *receipts, size_t count,
                                   starling_error *err)
{
    queue_source *self = (queue_source *)source;
    for (size_t i = 0; i < count; i++) {
        sl_job *job = receipts[i];
        job->enriched = true;
        SL_TRY(sl_claims_release(self->options.claims, job, err));
    }
    return STARLING_OK;
}

static void close_source(sl_source *source)
{
    queue_source *self = (queue_source *)source;
    for (int i = 0; i < source->readers; i++)
        sl_fetcher_free(self->readers[i].fetcher);
    free(self);
}

starling_status sl_queue_source_open(const sl_queue_source_options *options, sl_source **source,
                                     starling_error *err)
{
    queue_source *self = calloc(1, sizeof *self);
    if (!self)
        return sl_out_of_memory(err);
    self->source = (sl_source){options->readers, read_alert, acknowledge, NULL, close_source};
    self->options = *options;
    sl_load_purpose purpose = options->publishes ? SL_LOAD_TO_PUBLISH : SL_LOAD_TO_ENRICH;
    for (int i = 0; i < options->readers; i++) {
        self->readers[i].fetcher =
            sl_fetcher_new(options->databases, purpose, options->outages->listener);
        if (!self->readers[i].fetcher) {
            close_source(&self->source);
            return sl_out_of_memory(err);
        }
    }
    *source = &self->source;
    return STARLING_OK;
}
