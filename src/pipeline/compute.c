/* Whichever worker is free runs the next batch on the engine. */
#include "pipeline/stages.h"

/* How long a part-filled batch may keep a worker idle. While all are busy, or the writer is
 * behind, it goes on filling. */
static const int64_t FILL_DEADLINE_NS = 2 * SL_MS;

/* The next batch, once it is ready. NULL once there will be no more. */
static sl_flight *await_batch(sl_pipeline *pipeline)
{
    while (!pipeline->aborted) {
        bool exists = pipeline->taken < pipeline->started;
        if (!exists && pipeline->readers_left == 0)
            break;
        sl_flight *flight = sl_flight_of(pipeline, pipeline->taken);
        if (exists && flight->ready_ns)
            return flight;
        int64_t deadline_ns = flight->started_ns + FILL_DEADLINE_NS;
        if (!exists || flight->sealed || pipeline->written < pipeline->completed)
            pthread_cond_wait(&pipeline->can_run, &pipeline->lock);
        else if (sl_now_ns() < deadline_ns)
            sl_condition_wait_until(&pipeline->can_run, &pipeline->lock, deadline_ns);
        else
            sl_pipeline_seal(pipeline, flight);
    }
    return NULL;
}

void *sl_compute_main(void *argument)
{
    const sl_stage_thread *thread = argument;
    sl_pipeline *pipeline = thread->pipeline;
    sl_pipeline_lock(pipeline);
    sl_flight *flight;
    while ((flight = await_batch(pipeline))) {
        pipeline->taken++;
        pipeline->stats.waiting--;
        sl_durations_add(&pipeline->waits, sl_now_ns() - flight->ready_ns);
        sl_pipeline_pace(pipeline);
        pthread_cond_broadcast(&pipeline->can_run); /* another batch is next now */
        pthread_mutex_unlock(&pipeline->lock);

        starling_error err;
        int64_t began_ns = sl_now_ns();
        starling_status status =
            sl_engine_run(pipeline->options.engine, thread->number, flight->batch, &err);
        int64_t took_ns = sl_now_ns() - began_ns;

        sl_pipeline_lock(pipeline);
        if (status != STARLING_OK) {
            sl_pipeline_fail(pipeline, &err, true);
            break;
        }
        pipeline->engine_ns += took_ns; /* under the lock, so the pacer sees both totals change */
        pipeline->completed++;
        flight->computed = true;
        sl_pipeline_pace(pipeline);
        pthread_cond_signal(&pipeline->can_write);
    }
    pthread_mutex_unlock(&pipeline->lock);
    return NULL;
}
