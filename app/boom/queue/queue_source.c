#include "boom/queue/queue_source.h"

#include "boom/enrichment_set.h"
#include "boom/mongo/results.h"
#include "survey/ztf/candidate.h"

#define IDLE_NS (50 * SL_MS)

typedef struct {
    sl_fetcher *fetcher;
    sl_claim_from from;
    size_t claim_size; /* smaller while the alerts are too large for a full claim */
    sl_job *jobs;      /* of the claim being handed out */
    size_t next, count;
    int64_t resume_ns;  /* when to ask a server again */
    bool store_is_down; /* as far as this reader knows */
} reader_state;

typedef struct {
    sl_source source;
    sl_queue_source_options options;
    atomic_bool drained;
    reader_state readers[SL_MAX_READERS + 1];
} queue_source;

/* Takes the outcome of asking the cutout store. Its outage is not waited out with a claim in hand.
 */
static starling_status note_store(queue_source *self, reader_state *reader, starling_status status,
                                  const starling_error *cause)
{
    sl_outages *outages = self->options.outages;
    if (status == STARLING_OK && reader->store_is_down)
        sl_outages_succeeded(outages, SL_OPERATION_CUTOUTS);
    reader->store_is_down = status == STARLING_IO_ERROR;
    if (!reader->store_is_down)
        return status;
    if (!outages->stopping)
        reader->resume_ns = sl_now_ns() + sl_outages_failed(outages, SL_OPERATION_CUTOUTS, cause);
    return STARLING_OK;
}

/* A first try is quick. The longer an alert has waited, the longer a slow store is given for it. */
static int64_t cutout_time_limit_ms(const sl_claim *claim)
{
    int64_t waited_ms = 0;
    for (size_t i = 0; i < claim->count; i++)
        waited_ms = SL_MAX(waited_ms, claim->jobs[i].waited_ms);
    return SL_MIN(SL_QUICK_FETCH_MS + waited_ms / 2, SL_PATIENT_FETCH_MS);
}

static starling_status load(queue_source *self, reader_state *reader, const sl_claim *claim,
                            starling_error *err)
{
    int64_t *candids = sl_fetcher_want(reader->fetcher, claim->count);
    if (!candids)
        return sl_out_of_memory(err);
    for (size_t i = 0; i < claim->count; i++)
        candids[i] = claim->jobs[i].candid;
    SL_TRY(sl_outages_retry(self->options.outages, SL_OPERATION_READ, sl_fetcher_load_documents,
                            reader->fetcher, err));
    size_t fitted = sl_fetcher_loaded(reader->fetcher);
    reader->claim_size = fitted < claim->count ? SL_MAX(fitted, 1)
                                               : SL_MIN(reader->claim_size + fitted / 4 + 1,
                                                        (size_t)self->options.claim_size);
    reader->jobs = claim->jobs;
    reader->count = claim->count;
    reader->next = 0;
    return note_store(self, reader,
                      sl_fetcher_load_cutouts(reader->fetcher, cutout_time_limit_ms(claim), err),
                      err);
}

/* Leaves the reader with no jobs if there is none to be had just now. */
static starling_status take_more(queue_source *self, reader_state *reader, starling_error *err)
{
    sl_outages *outages = self->options.outages;
    if (sl_now_ns() < reader->resume_ns)
        return STARLING_OK;
    if (reader->store_is_down)
        return note_store(self, reader, sl_fetcher_check_store(reader->fetcher, err), err);
    /* A worker that cannot finish alerts leaves them to those that can. */
    if (sl_outages_blocked_ns(outages) > 0)
        return STARLING_OK;
    sl_claim *claim;
    starling_status status =
        sl_claims_take(self->options.claims, reader->from, (int)reader->claim_size, &claim, err);
    if (status == STARLING_IO_ERROR) {
        reader->resume_ns = sl_now_ns() + sl_outages_failed(outages, SL_OPERATION_CLAIM, err);
        return STARLING_OK;
    }
    SL_TRY(status);
    sl_outages_succeeded(outages, SL_OPERATION_CLAIM);
    if (claim)
        return load(self, reader, claim, err);
    if (reader->from == SL_FROM_SET_ASIDE)
        reader->resume_ns = sl_now_ns() + SL_SHORTEST_PAUSE_MS * SL_MS;
    else if (self->options.until_empty && sl_claims_drained(self->options.claims))
        self->drained = true;
    return STARLING_OK;
}

static starling_status accept(queue_source *self, const sl_stored_alert *stored, sl_job *job,
                              starling_error *err)
{
    const sl_job_step *step = &self->options.step;
    const sl_alert *alert = stored->alert;
    if (alert->survey == SL_SURVEY_ZTF)
        snprintf(job->prefix, sizeof job->prefix, "%d,",
                 (int)alert->candidate.values[SL_CANDIDATE_programid]);
    if (!sl_earlier_results_copy(&stored->documents->alert, &job->earlier))
        return sl_out_of_memory(err);
    return step->run ? step->run(step->context, stored, job, err) : STARLING_OK;
}

typedef struct {
    const queue_source *source;
    int64_t candid;
} stamping;

/* BOOM would otherwise take an alert without a light curve for stale, and queue it for ever. */
static starling_status stamp_alone(void *context, starling_error *err)
{
    const stamping *what = context;
    const sl_queue_source_options *options = &what->source->options;
    return sl_enrichment_set_stamp(options->databases, what->candid, options->enrichment_set, err);
}

/* Gives the alert its receipt, or else releases the job. The claim can be freed as soon as its last
 * job is handed out, so the reader keeps its own count. */
static starling_status hand_out(queue_source *self, reader_state *reader, sl_alert *alert,
                                starling_error *err)
{
    size_t index = reader->next++;
    sl_job *job = &reader->jobs[index];
    sl_stored_alert stored;
    sl_fetch outcome =
        *job->lost ? SL_FETCH_LEFT : sl_fetcher_read(reader->fetcher, index, alert, &stored, err);
    switch (outcome) {
    case SL_FETCH_READY:
        alert->receipt = job;
        return accept(self, &stored, job, err);
    case SL_FETCH_UNUSABLE:
        sl_job_condemn(job, "%s", err->message);
        if (self->options.enrichment_set &&
            strncmp(job->cause, SL_NO_PHOTOMETRY, strlen(SL_NO_PHOTOMETRY)) == 0)
            SL_TRY(sl_outages_retry(self->options.outages, SL_OPERATION_WRITE, stamp_alone,
                                    &(stamping){self, job->candid}, err));
        break;
    case SL_FETCH_UNSERVED:
        sl_job_set_aside(job, err->message,
                         self->options.databases->config->retry_seconds * INT64_C(1000));
        break;
    case SL_FETCH_LEFT:
        break;
    case SL_FETCH_FAILED:
        return err->status;
    }
    return sl_claims_release(self->options.claims, job, err);
}

static sl_read read_alert(sl_source *source, int number, sl_alert *alert, starling_error *err)
{
    queue_source *self = (queue_source *)source;
    reader_state *reader = &self->readers[number];
    starling_status status = STARLING_OK;
    if (reader->next == reader->count && !self->drained)
        status = take_more(self, reader, err);
    bool idle = reader->next == reader->count;
    while (status == STARLING_OK && !alert->receipt && reader->next < reader->count)
        status = hand_out(self, reader, alert, err);

    if (status != STARLING_OK)
        return status == STARLING_CANCELLED ? SL_READ_END : SL_READ_FAILED;
    if (idle && self->drained)
        return SL_READ_END;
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
        if (job->fate == SL_JOB_UNFINISHED)
            job->fate = SL_JOB_ENRICHED;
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
    self->source = (sl_source){.readers = options->readers + 1,
                               .read = read_alert,
                               .acknowledge = acknowledge,
                               .close = close_source};
    self->options = *options;
    for (int i = 0; i < self->source.readers; i++) {
        self->readers[i] = (reader_state){
            .fetcher = sl_fetcher_new(options->databases, options->purpose,
                                      options->outages->listener, &options->outages->stopping),
            .from = i < options->readers ? SL_FROM_QUEUE : SL_FROM_SET_ASIDE,
            .claim_size = (size_t)options->claim_size,
        };
        if (!self->readers[i].fetcher) {
            close_source(&self->source);
            return sl_out_of_memory(err);
        }
    }
    *source = &self->source;
    return STARLING_OK;
}
