/* Readers take alerts from the source, pass them through the gates and put them into batches.
 * When the decoders are behind, they decode too. */
#include "pipeline/stages.h"

static sl_flight *open_flight(sl_pipeline *pipeline)
{
    sl_flight *newest = pipeline->started ? sl_flight_of(pipeline, pipeline->started - 1) : NULL;
    return newest && !newest->sealed ? newest : NULL;
}

static sl_flight *start_flight(sl_pipeline *pipeline, int64_t now_ns)
{
    const sl_tracer *tracer = &pipeline->options.tracer;
    if (tracer->record)
        tracer->record(tracer->context, now_ns - pipeline->began_ns, pipeline->stats.waiting,
                       &pipeline->pacer.pace);
    sl_flight *flight = sl_flight_of(pipeline, pipeline->started++);
    *flight = (sl_flight){.batch = flight->batch, .started_ns = now_ns};
    flight->batch->count = 0;
    pipeline->last_start_ns = now_ns;
    sl_pipeline_pace(pipeline);
    pthread_cond_broadcast(&pipeline->can_start);
    pthread_cond_broadcast(&pipeline->can_run); /* an idle worker keeps its deadline */
    return flight;
}

/* Waits for the pool and the pacer to allow a batch with a free slot. NULL if the run is aborted.
 * Any one waiter hears of a change in either, and wakes the others when it starts a batch. */
static sl_flight *await_room(sl_pipeline *pipeline)
{
    while (!pipeline->aborted) {
        sl_flight *flight = open_flight(pipeline);
        if (flight)
            return flight;
        int64_t interval_ns = pipeline->options.no_pacer ? 0 : pipeline->pacer.pace.interval_ns;
        int64_t due_ns = pipeline->last_start_ns + interval_ns, now_ns = sl_now_ns();
        if (pipeline->started - pipeline->written == (uint64_t)pipeline->flight_count)
            pthread_cond_wait(&pipeline->can_start, &pipeline->lock);
        else if (now_ns < due_ns)
            sl_condition_wait_until(&pipeline->can_start, &pipeline->lock, due_ns);
        else
            return start_flight(pipeline, now_ns);
    }
    return NULL;
}

/* A skipped alert's receipt also waits for the batches before it, where its twin may be. */
static void owe_receipt(sl_pipeline *pipeline, void *receipt)
{
    if (!pipeline->options.source->acknowledge)
        return;
    if (!sl_reserve((void *)&pipeline->owed, &pipeline->owed_capacity, pipeline->owed_count + 1,
                    sizeof *pipeline->owed)) {
        starling_error err;
        (void)sl_out_of_memory(&err);
        sl_pipeline_fail(pipeline, &err, true);
        return;
    }
    pipeline->owed[pipeline->owed_count++] = (sl_owed_receipt){receipt, pipeline->started};
    if (pipeline->written == pipeline->started)
        pthread_cond_signal(&pipeline->can_write);
}

static void decode_here(const sl_stage_thread *thread, sl_slot slot)
{
    sl_pipeline *pipeline = thread->pipeline;
    pthread_mutex_unlock(&pipeline->lock);
    starling_error err;
    starling_status status = sl_pipeline_decode(pipeline, thread->preparer, slot, &err);
    sl_pipeline_lock(pipeline);
    if (status == STARLING_OK)
        sl_pipeline_count_decoded(pipeline, slot);
    else
        sl_pipeline_fail(pipeline, &err, true);
}

/* Trades `alert` for the memory of the slot that it goes into. True if a decoder is due. */
static bool place(const sl_stage_thread *thread, sl_alert *alert)
{
    sl_pipeline *pipeline = thread->pipeline;
    sl_flight *flight = await_room(pipeline);
    if (!flight)
        return false;
    sl_batch *batch = flight->batch;
    sl_slot slot = {flight, batch->count++};
    owe_receipt(pipeline, alert->receipt);
    sl_alert spare = batch->alerts[slot.index];
    batch->alerts[slot.index] = *alert;
    *alert = spare;

    int decoders = sl_decoders_allowed(pipeline);
    bool handed_over = pipeline->backlog_count < decoders * SL_BACKLOG_PER_DECODER;
    if (handed_over)
        *sl_backlog_at(pipeline, pipeline->backlog_count++) = slot;
    if (batch->count == batch->capacity)
        sl_pipeline_seal(pipeline, flight);
    if (!handed_over)
        decode_here(thread, slot);
    return pipeline->decoding < decoders && pipeline->backlog_count > 0 &&
           pipeline->backlog_count % SL_SLOTS_PER_WAKE == 0;
}

static sl_read read_admitted(const sl_stage_thread *thread, sl_alert *alert, bool *skip,
                             starling_error *err)
{
    const sl_pipeline_options *options = &thread->pipeline->options;
    sl_alert_clear(alert);
    int64_t began_ns = sl_now_ns();
    sl_read outcome = options->source->read(options->source, thread->number, alert, err);
    for (int i = 0; outcome == SL_READ_ALERT && !*skip && i < options->gate_count; i++)
        if (options->gates[i].admit(options->gates[i].context, alert, skip, err) != STARLING_OK)
            outcome = SL_READ_FAILED;
    if (outcome != SL_READ_IDLE)
        thread->pipeline->read_ns += sl_now_ns() - began_ns;
    return outcome;
}

void *sl_reader_main(void *argument)
{
    const sl_stage_thread *thread = argument;
    sl_pipeline *pipeline = thread->pipeline;
    sl_alert alert = {0};
    while (!pipeline->stopping) {
        starling_error err;
        bool skip = false, wake_decoder = false;
        sl_read outcome = read_admitted(thread, &alert, &skip, &err);
        if (outcome == SL_READ_END)
            break;
        if (outcome == SL_READ_UNREADABLE && err.message[0])
            sl_tell(&pipeline->options.unreadable, "%s", err.message);

        sl_pipeline_lock(pipeline);
        if (outcome == SL_READ_FAILED) {
            sl_pipeline_fail(pipeline, &err, false);
        } else if (outcome == SL_READ_UNREADABLE) {
            pipeline->stats.unreadable++;
        } else if (skip) {
            pipeline->stats.skipped++;
            owe_receipt(pipeline, alert.receipt);
        } else if (outcome == SL_READ_ALERT) {
            wake_decoder = place(thread, &alert);
        }
        pthread_mutex_unlock(&pipeline->lock);
        if (wake_decoder)
            pthread_cond_signal(&pipeline->can_decode);
    }
    sl_alert_free(&alert);

    sl_pipeline_lock(pipeline);
    if (--pipeline->readers_left == 0) {
        sl_flight *last = open_flight(pipeline);
        if (last)
            sl_pipeline_seal(pipeline, last);
        sl_pipeline_wake_all(pipeline);
    }
    pthread_mutex_unlock(&pipeline->lock);
    return NULL;
}
