/* Every label's value is a constant or the worker's id, which needs no escaping. */
#include "boom/metrics/metrics.h"

#include <stdarg.h>
#include <stdio.h>

typedef struct {
    sl_buffer *text;
    const char *worker_id, *survey;
    const char *name; /* of the metric being written */
} page;

static void begin(page *out, const char *name, const char *type, const char *help)
{
    out->name = name;
    sl_buffer_printf(out->text, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

/* `labels` starts with a comma, unless it is empty. */
SL_PRINTF(3, 4) static void sample(page *out, double value, const char *labels, ...)
{
    char more[256];
    va_list arguments;
    va_start(arguments, labels);
    vsnprintf(more, sizeof more, labels, arguments);
    va_end(arguments);
    sl_buffer_printf(out->text, "%s{worker_id=\"%s\",survey=\"%s\"%s} %.15g\n", out->name,
                     out->worker_id, out->survey, more, value);
}

static void single(page *out, const char *name, const char *type, const char *help, double value)
{
    begin(out, name, type, help);
    sample(out, value, "%s", "");
}

static double seconds(double ns) { return ns / SL_SECOND; }

static void write_booms(page *out, const sl_metric_sources *from, const sl_claim_counts *counts)
{
    const sl_pipeline_stats *stats = from->pipeline;
    const atomic_uint_least64_t *retries = from->outages->retries;
    begin(out, "enrichment_worker_alert_processed_total", "counter",
          "Alerts finished, and as errors those made dead letters.");
    sample(out, (double)counts->finished, ",status=\"ok\"");
    sample(out, (double)counts->dead, ",status=\"error\"");

    uint64_t processing = 0;
    for (int operation = SL_OPERATION_READ; operation < SL_OPERATION_COUNT; operation++)
        processing += retries[operation];
    begin(out, "enrichment_worker_batch_processed_total", "counter",
          "Batches written, and as errors the attempts that had to be repeated.");
    sample(out, (double)stats->batches, ",status=\"ok\"");
    sample(out, (double)retries[SL_OPERATION_CLAIM], ",status=\"error\",reason=\"input_queue\"");
    sample(out, (double)processing, ",status=\"error\",reason=\"processing\"");
    sample(out, (double)retries[SL_OPERATION_FORWARD], ",status=\"error\",reason=\"output_queue\"");

    single(out, "enrichment_worker_active", "gauge", "Batches under way.",
           stats->waiting + stats->running + stats->writing);
    begin(out, "scheduler_kafka_alert_published_total", "counter", "Messages that Kafka accepted.");
    for (int topic = 0; from->babamul && sl_babamul_topics[from->survey][topic]; topic++)
        sample(out, (double)from->babamul->published[topic], ",producer=\"babamul\",topic=\"%s\"",
               sl_babamul_topics[from->survey][topic]);
    begin(out, "scheduler_worker_retry_total", "counter", "Failed attempts to use a server.");
    for (int operation = 0; operation < SL_OPERATION_COUNT; operation++)
        sample(out, (double)retries[operation], ",worker_type=\"enrichment\",operation=\"%s\"",
               sl_operation_names[operation]);

    sl_buffer outages = {0};
    begin(out, "scheduler_worker_live", "gauge", "1, or 0 while a server is failing.");
    sample(out, !sl_outages_describe(from->outages, &outages), ",worker_type=\"enrichment\"");
    sl_buffer_free(&outages);
    begin(out, "scheduler_worker_total", "gauge", "Always 1.");
    sample(out, 1, ",worker_type=\"enrichment\"");
}

static void write_queue(page *out, const sl_claim_counts *counts)
{
    begin(out, "starling_queue_depth", "gauge", "Elements in Valkey's lists, for all workers.");
    sample(out, (double)counts->depths.queued, ",list=\"input\"");
    sample(out, (double)counts->depths.in_flight, ",list=\"in_flight\"");
    sample(out, (double)counts->depths.set_aside, ",list=\"set_aside\"");
    sample(out, (double)counts->depths.dead, ",list=\"dead\"");
    sample(out, (double)counts->depths.filter_queue, ",list=\"filter\"");
    single(out, "starling_alerts_reclaimed_total", "counter",
           "Alerts that this worker returned to the queue from overdue lists.",
           (double)counts->reclaimed);
    single(out, "starling_alerts_set_aside_total", "counter",
           "Alerts that this worker set aside, as a server could not serve them.",
           (double)counts->set_aside);
    single(out, "starling_alerts_surrendered_total", "counter",
           "Alerts that were reclaimed from this worker.", (double)counts->lost);
}

static void write_percentiles(page *out, const char *name, const char *help, sl_percentiles of)
{
    begin(out, name, "summary", help);
    sample(out, seconds((double)of.p50_ns), ",quantile=\"0.5\"");
    sample(out, seconds((double)of.p95_ns), ",quantile=\"0.95\"");
    sample(out, seconds((double)of.p99_ns), ",quantile=\"0.99\"");
}

static void write_pipeline(page *out, const sl_pipeline_stats *stats)
{
    write_percentiles(out, "starling_latency_seconds",
                      "From a recent batch's first alert being read to its acknowledgement.",
                      stats->latency);
    write_percentiles(out, "starling_batch_wait_seconds",
                      "From a recent batch being ready to its start on a device.", stats->wait);
    begin(out, "starling_batches", "gauge", "Batches at each stage.");
    sample(out, stats->waiting, ",stage=\"waiting\"");
    sample(out, stats->running, ",stage=\"running\"");
    sample(out, stats->writing, ",stage=\"writing\"");
    begin(out, "starling_busy_seconds_total", "counter", "Time spent, over a stage's threads.");
    sample(out, seconds((double)stats->read_ns), ",stage=\"read\"");
    sample(out, seconds((double)stats->decode_ns), ",stage=\"decode\"");
    sample(out, seconds((double)stats->engine_ns), ",stage=\"engine\"");
    sample(out, seconds((double)stats->sink_ns), ",stage=\"write\"");
    begin(out, "starling_pacer_seconds", "gauge", "The terms of the interval between batches.");
    sample(out, seconds(stats->pace.feed_forward_ns), ",term=\"feed_forward\"");
    sample(out, seconds(stats->pace.proportional_ns), ",term=\"proportional\"");
    sample(out, seconds(stats->pace.integral_ns), ",term=\"integral\"");
    single(out, "starling_pacer_bootstrapping", "gauge", "1 while the pacer fills the pipeline.",
           stats->pace.bootstrapping);
    begin(out, "starling_reasons_total", "counter", "Alerts that lack a value, by the reason.");
    for (int reason = 0; reason < SL_REASON_COUNT; reason++)
        sample(out, (double)stats->reasons[reason], ",reason=\"%s\"", sl_reason_names[reason]);
}

void sl_metrics_write(const sl_metric_sources *from, sl_buffer *text)
{
    page out = {text, sl_claims_worker_id(from->claims), sl_surveys[from->survey]->boom.name};
    sl_claim_counts counts = sl_claims_counts(from->claims);
    write_booms(&out, from, &counts);
    write_queue(&out, &counts);
    write_pipeline(&out, from->pipeline);
    begin(&out, "starling_gpu_memory_bytes", "gauge", "Device memory that starling allocated.");
    for (int i = 0; i < from->engine->gpu_count; i++)
        sample(&out, (double)from->engine->gpu_bytes, ",device=\"%d\"", from->engine->gpus[i]);
}
