/* The writer gives batches to the sinks in order, flushes them, and only then acknowledges. */
#include "pipeline/stages.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_UNFLUSHED_BATCHES = 256 };

typedef struct {
    sl_pipeline *pipeline;
    int unflushed;
    int64_t started_ns[MOST_UNFLUSHED_BATCHES]; /* of the unflushed batches */
    int64_t flush_due_ns;
    void **receipts;
    size_t receipt_capacity;
} writer_state;

static void count_results(sl_pipeline_stats *stats, const sl_batch *batch, int model_count)
{
    stats->enriched += (uint64_t)batch->count;
    for (int slot = 0; slot < batch->count; slot++) {
        const sl_result *result = &batch->results[slot];
        bool scored = model_count > 0;
        for (int model = 0; model < model_count; model++)
            scored &= !isnan(result->scores[model]);
        stats->scored += scored;
        stats->fitted += result->fit.present;
        for (int reason = 0; reason < SL_REASON_COUNT; reason++)
            stats->reasons[reason] += result->reasons.kinds >> reason & 1;
    }
}

/* Entered and left with the lock held, like `flush`. */
static starling_status write_batch(writer_state *writer, const sl_flight *flight,
                                   starling_error *err)
{
    sl_pipeline *pipeline = writer->pipeline;
    const sl_pipeline_options *options = &pipeline->options;
    const sl_batch *batch = flight->batch;
    pthread_mutex_unlock(&pipeline->lock);
    int64_t began_ns = sl_now_ns();
    starling_status status = STARLING_OK;
    for (int i = 0; status == STARLING_OK && i < options->sink_count; i++)
        status = options->sinks[i]->write(options->sinks[i], batch->alerts, batch->results,
                                          (size_t)batch->count, err);
    pipeline->sink_ns += sl_now_ns() - began_ns;
    sl_pipeline_lock(pipeline);
    SL_TRY(status);

    if (writer->unflushed == 0)
        writer->flush_due_ns = began_ns + SL_LONGEST_UNFLUSHED_NS;
    writer->started_ns[writer->unflushed++] = flight->started_ns;
    count_results(&pipeline->stats, batch, sl_engine_about(options->engine)->models->count);
    if (++pipeline->written == pipeline->completed)
        pthread_cond_broadcast(&pipeline->can_run);
    pthread_cond_signal(&pipeline->can_start);
    return STARLING_OK;
}

static size_t receipts_due(const sl_pipeline *pipeline)
{
    size_t due = 0;
    while (due < pipeline->owed_count && pipeline->owed[due].batches_needed <= pipeline->written)
        due++;
    return due;
}

static starling_status flush(writer_state *writer, starling_error *err)
{
    sl_pipeline *pipeline = writer->pipeline;
    const sl_pipeline_options *options = &pipeline->options;
    size_t due = receipts_due(pipeline);
    if (due) {
        if (!sl_reserve((void *)&writer->receipts, &writer->receipt_capacity, due, sizeof(void *)))
            return sl_out_of_memory(err);
        for (size_t i = 0; i < due; i++)
            writer->receipts[i] = pipeline->owed[i].receipt;
        pipeline->owed_count -= due;
        memmove(pipeline->owed, pipeline->owed + due,
                pipeline->owed_count * sizeof *pipeline->owed);
    }

    pthread_mutex_unlock(&pipeline->lock);
    int64_t began_ns = sl_now_ns();
    starling_status status = STARLING_OK;
    for (int i = 0; status == STARLING_OK && i < options->sink_count; i++)
        status = sl_sink_flush(options->sinks[i], err);
    if (status == STARLING_OK && due)
        status = options->source->acknowledge(options->source, writer->receipts, due, err);
    int64_t ended_ns = sl_now_ns();
    pipeline->sink_ns += ended_ns - began_ns;
    sl_pipeline_lock(pipeline);

    for (int i = 0; i < writer->unflushed; i++)
        sl_durations_add(&pipeline->latencies, ended_ns - writer->started_ns[i]);
    writer->unflushed = 0;
    return status;
}

static starling_status write_until_end(writer_state *writer, starling_error *err)
{
    sl_pipeline *pipeline = writer->pipeline;
    for (;;) {
        const sl_flight *next = sl_flight_of(pipeline, pipeline->written);
        bool idle = pipeline->written == pipeline->started;
        bool writable = !idle && next->computed;
        bool nothing_coming = idle || (pipeline->aborted && !writable);
        bool overdue = writer->unflushed == MOST_UNFLUSHED_BATCHES ||
                       (writer->unflushed && sl_now_ns() >= writer->flush_due_ns);
        if (overdue || (nothing_coming && (writer->unflushed || receipts_due(pipeline))))
            SL_TRY(flush(writer, err));
        else if (writable)
            SL_TRY(write_batch(writer, next, err));
        else if (pipeline->aborted || (idle && pipeline->readers_left == 0))
            return STARLING_OK;
        else if (writer->unflushed)
            sl_condition_wait_until(&pipeline->can_write, &pipeline->lock, writer->flush_due_ns);
        else
            pthread_cond_wait(&pipeline->can_write, &pipeline->lock);
    }
}

void *sl_writer_main(void *argument)
{
    sl_pipeline *pipeline = ((sl_stage_thread *)argument)->pipeline;
    writer_state writer = {.pipeline = pipeline};
    starling_error err;
    sl_pipeline_lock(pipeline);
    if (write_until_end(&writer, &err) != STARLING_OK)
        sl_pipeline_fail(pipeline, &err, true);
    pipeline->ended = true;
    pipeline->stats.elapsed_ns = sl_now_ns() - pipeline->began_ns;
    pthread_cond_broadcast(&pipeline->has_ended);
    pthread_mutex_unlock(&pipeline->lock);
    free((void *)writer.receipts);
    return NULL;
}
