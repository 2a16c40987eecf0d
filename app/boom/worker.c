#include "boom/worker.h"

#include "boom/enrichment_set.h"
#include "boom/metrics/http.h"
#include "boom/metrics/metrics.h"
#include "boom/mongo/mongo_sink.h"
#include "boom/queue/queue_source.h"

#define TICK_NS (50 * SL_MS)

enum {
    MOST_DEFAULT_READERS = 6,
    SMALLEST_CLAIM = 64 /* fewer alerts are not worth their round trips */
};

typedef struct {
    const sl_worker_options *options;
    bool publishes;
    sl_outages outages;
    sl_http_server http;
    sl_claims *claims;
    sl_databases databases;
    int64_t enrichment_set;
    sl_source *source;
    sl_sink *sinks[2]; /* MongoDB's, then Babamul's */
    sl_babamul_counts babamul;
    sl_pipeline *pipeline;   /* NULL until the databases have answered, and once it has ended */
    sl_pipeline_stats stats; /* as last measured */
    int64_t next_watch_ns;
    uint64_t batches_seen;
    int stuck_seconds;
} worker;

static const sl_pipeline_stats *measure(worker *self)
{
    if (self->pipeline)
        sl_pipeline_measure(self->pipeline, &self->stats);
    return &self->stats;
}

static int write_page(void *context, const char *path, sl_buffer *body)
{
    worker *self = context;
    if (strcmp(path, "/health") == 0) {
        if (sl_outages_describe(&self->outages, body))
            return 503;
        sl_buffer_text(body, "ok\n");
        return 200;
    }
    if (strcmp(path, "/metrics") != 0) {
        sl_buffer_text(body, "the routes are /metrics and /health\n");
        return 404;
    }
    sl_metrics_write(&(sl_metric_sources){self->options->config->survey, self->claims,
                                          &self->outages, sl_engine_about(self->options->engine),
                                          measure(self), self->publishes ? &self->babamul : NULL},
                     body);
    return 200;
}

/* A second worker on one machine finds the default port taken, which should not stop it. */
static starling_status open_metrics(worker *self, starling_error *err)
{
    const sl_worker_options *options = self->options;
    if (strcmp(options->metrics, "off") == 0)
        return STARLING_OK;
    bool chosen = options->metrics[0] != '\0';
    starling_status status =
        sl_http_listen(&self->http, chosen ? options->metrics : SL_DEFAULT_METRICS_ADDRESS, err);
    if (status == STARLING_OK)
        sl_tell(&options->listener, "metrics: http://%s/metrics", self->http.address);
    else if (chosen)
        return sl_wrap(err, status, "metrics");
    else
        sl_tell(&options->listener, "no metrics: %s; --metrics picks another port", err->message);
    return STARLING_OK;
}

/* Counts its own looks, not the time, so that a process that was suspended is not taken for hung.
 */
static void watch_device(worker *self)
{
    if (sl_now_ns() < self->next_watch_ns)
        return;
    self->next_watch_ns = sl_now_ns() + SL_SECOND;
    const sl_pipeline_stats *stats = measure(self);
    bool stuck = stats->running > 0 && stats->batches == self->batches_seen;
    self->batches_seen = stats->batches;
    self->stuck_seconds = stuck ? self->stuck_seconds + 1 : 0;
    int limit = self->options->config->batch_timeout_seconds;
    if (self->stuck_seconds <= limit)
        return;
    starling_error cause;
    sl_error_set(&cause, STARLING_UNAVAILABLE,
                 "%s has finished no batch in %d s (starling.batch_timeout_seconds)",
                 sl_engine_about(self->options->engine)->device, limit);
    self->options->end_process(&cause);
}

/* The main thread's one job while it waits: answer requests, watch, and pass on a stop. */
static void tick(worker *self)
{
    sl_http_serve(&self->http, TICK_NS, write_page, self);
    watch_device(self);
    if (self->outages.stopping || !self->options->stop_requested())
        return;
    sl_tell(&self->options->listener, "stopping: finishing what has been read");
    if (self->pipeline)
        sl_pipeline_stop(self->pipeline);
    self->outages.stopping = true;
}

/* A backfill does not make its set the current one: the live workers' is. */
static starling_status join_deployment(worker *self, starling_error *err)
{
    const sl_worker_options *options = self->options;
    SL_TRY(sl_databases_open(&self->databases, err));
    sl_engine_follow(options->engine, options->config->survey, &self->databases.dialect.rules);
    if (!self->databases.dialect.rules.enrichment_set)
        return STARLING_OK;
    SL_TRY(sl_enrichment_set_find(&self->databases, sl_engine_about(options->engine),
                                  &self->enrichment_set, err));
    return options->backfill
               ? STARLING_OK
               : sl_enrichment_set_make_current(&self->databases, self->enrichment_set, err);
}

static starling_status await_databases(worker *self, starling_error *err)
{
    starling_status status;
    while ((status = join_deployment(self, err)) == STARLING_IO_ERROR) {
        int64_t retry_ns = sl_now_ns() + sl_outages_failed(&self->outages, SL_OPERATION_READ, err);
        while (sl_now_ns() < retry_ns && !self->outages.stopping)
            tick(self);
        if (self->outages.stopping)
            return sl_wrap(err, STARLING_CANCELLED, "stopped during an outage");
    }
    sl_outages_succeeded(&self->outages, SL_OPERATION_READ);
    return status;
}

/* The readers together hold about one batch, and claim more only as the pacer lets batches start.
 * So a slow worker holds little. */
static starling_status open_source(worker *self, starling_error *err)
{
    const sl_worker_options *options = self->options;
    const sl_engine_info *engine = sl_engine_about(options->engine);
    int readers = options->config->readers;
    if (readers == 0)
        readers = SL_MAX(1, SL_MIN(engine->threads / 2, MOST_DEFAULT_READERS));
    sl_queue_source_options source = {
        .claims = self->claims,
        .databases = &self->databases,
        .outages = &self->outages,
        .readers = readers,
        .claim_size =
            SL_MIN(SL_MAX(engine->batch_size / readers, SMALLEST_CLAIM), options->batch_size),
        .purpose = self->publishes ? SL_LOAD_TO_PUBLISH : SL_LOAD_TO_ENRICH,
        .step = self->publishes ? sl_babamul_step(&self->outages) : (sl_job_step){0},
        .enrichment_set = self->enrichment_set,
        .until_empty = options->until_empty,
    };
    return sl_queue_source_open(&source, &self->source, err);
}

static starling_status start(worker *self, starling_error *err)
{
    const sl_worker_options *options = self->options;
    SL_TRY(open_metrics(self, err));
    SL_TRY(sl_claims_open(options->config, options->backfill, &self->outages, &self->claims, err));
    SL_TRY(await_databases(self, err));
    sl_tell(&options->listener, "%s", self->databases.dialect.account);
    SL_TRY(open_source(self, err));
    SL_TRY(sl_mongo_sink_open(&self->databases, sl_engine_about(options->engine),
                              self->enrichment_set, &self->outages, &self->sinks[0], err));
    if (self->publishes)
        SL_TRY(sl_babamul_sink_open(&(sl_babamul_sink_options){options->config, self->claims,
                                                               &self->outages, &self->babamul},
                                    &self->sinks[1], err));
    sl_tell(&options->listener, "worker %s takes alerts from %s; cutouts from %s; Babamul %s",
            sl_claims_worker_id(self->claims),
            options->backfill ? options->backfill : sl_config_names(options->config)->queue,
            !sl_needs_cutouts(options->config) ? "nowhere"
            : options->config->cutouts_in_s3   ? "S3"
                                               : "MongoDB",
            self->publishes ? "on" : "off");
    sl_pipeline_options pipeline = {.engine = options->engine,
                                    .source = self->source,
                                    .sinks = self->sinks,
                                    .sink_count = self->publishes ? 2 : 1};
    return sl_pipeline_start(&pipeline, &self->pipeline, err);
}

typedef struct {
    sl_pipeline *pipeline;
    sl_pipeline_stats *stats;
    starling_error failure;
} ending;

static void *join_stages(void *context)
{
    ending *end = context;
    sl_pipeline_finish(end->pipeline, end->stats, &end->failure);
    return NULL;
}

/* A failure ends the run while other batches are running, and one of those may hang. So another
 * thread waits for the stages, and this one goes on watching. */
static starling_status finish(worker *self, sl_pipeline_stats *stats, starling_error *err)
{
    ending end = {self->pipeline, stats};
    bool any_running = measure(self)->running > 0;
    self->pipeline = NULL;
    self->outages.stopping = true; /* a reader may still be retrying */
    pthread_t joiner;
    if (any_running && pthread_create(&joiner, NULL, join_stages, &end) == 0) {
        while (pthread_tryjoin_np(joiner, NULL) != 0)
            tick(self);
    } else {
        join_stages(&end);
    }
    return sl_pass_on(err, &end.failure);
}

starling_status sl_worker_run(const sl_worker_options *options, sl_worker_summary *summary,
                              starling_error *err)
{
    worker self = {
        .options = options,
        .publishes = options->config->babamul.enabled && !options->backfill,
        .http.socket = -1,
        .databases.config = options->config,
    };
    *summary = (sl_worker_summary){0};
    sl_outages_init(&self.outages, options->listener);
    starling_error cause;
    starling_status status = start(&self, &cause);
    if (status == STARLING_OK) {
        while (!sl_pipeline_wait(self.pipeline, 0))
            tick(&self);
        status = finish(&self, &summary->pipeline, &cause);
    }

    bool failed = status != STARLING_OK && status != STARLING_CANCELLED;
    for (size_t i = 0; i < SL_COUNT(self.sinks); i++)
        sl_sink_close(self.sinks[i], status, NULL);
    if (self.source)
        self.source->close(self.source);
    if (self.claims)
        summary->claims = sl_claims_close(self.claims, failed);
    sl_databases_close(&self.databases);
    sl_http_close(&self.http);
    sl_outages_destroy(&self.outages);

    if (status == STARLING_CANCELLED)
        sl_tell(&options->listener, "%s; unfinished alerts go back to the queue", cause.message);
    return failed ? sl_pass_on(err, &cause) : STARLING_OK;
}
