/* Starts, measures and ends the stages. */
#include "pipeline/stages.h"

#include "base/simd/simd.h"

#include <stdlib.h>
#include <string.h>

/* With every core busy, a thread that sleeps on the lock often wakes on a core that is taken, and
 * its own stays idle for milliseconds. So a waiter spins for longer than a holder needs, even one
 * that wakes others. glibc's adaptive mutex gives up too soon. */
void sl_pipeline_lock(sl_pipeline *pipeline)
{
    enum { SPINS = 1000 }; /* 50 to 100 us */
    for (int spin = 0; spin < SPINS; spin++) {
        if (pthread_mutex_trylock(&pipeline->lock) == 0)
            return;
        sl_simd()->pause();
    }
    pthread_mutex_lock(&pipeline->lock);
}

void sl_pipeline_pace(sl_pipeline *pipeline)
{
    pipeline->pacer = sl_pacer_step(pipeline->pacer, (sl_pace_measurement){
                                                         .now_ns = sl_now_ns(),
                                                         .busy_ns = pipeline->engine_ns,
                                                         .started = pipeline->started,
                                                         .completed = pipeline->completed,
                                                         .depth = pipeline->stats.waiting,
                                                     });
    pthread_cond_signal(&pipeline->can_start);
}

void sl_pipeline_mark_if_ready(sl_pipeline *pipeline, sl_flight *flight)
{
    if (!flight->sealed || flight->decoded < flight->batch->count)
        return;
    flight->ready_ns = sl_now_ns();
    pipeline->stats.waiting++;
    sl_pipeline_pace(pipeline);
    pthread_cond_broadcast(&pipeline->can_run);
}

void sl_pipeline_seal(sl_pipeline *pipeline, sl_flight *flight)
{
    flight->sealed = true;
    if (pipeline->backlog_count)
        pthread_cond_signal(&pipeline->can_decode);
    sl_pipeline_mark_if_ready(pipeline, flight);
}

void sl_pipeline_wake_all(sl_pipeline *pipeline)
{
    pthread_cond_broadcast(&pipeline->can_start);
    pthread_cond_broadcast(&pipeline->can_decode);
    pthread_cond_broadcast(&pipeline->can_run);
    pthread_cond_broadcast(&pipeline->can_write);
}

void sl_pipeline_fail(sl_pipeline *pipeline, const starling_error *err, bool abort)
{
    if (pipeline->failure.status == STARLING_OK)
        pipeline->failure = *err;
    sl_pipeline_stop(pipeline);
    pipeline->aborted |= abort;
    sl_pipeline_wake_all(pipeline);
}

static void destroy(sl_pipeline *pipeline)
{
    for (int i = 0; pipeline->flights && i < pipeline->flight_count; i++)
        sl_engine_free_batch(pipeline->options.engine, pipeline->flights[i].batch);
    pthread_mutex_destroy(&pipeline->lock);
    pthread_cond_t *conditions[] = {&pipeline->can_start, &pipeline->can_decode, &pipeline->can_run,
                                    &pipeline->can_write, &pipeline->has_ended};
    for (size_t i = 0; i < SL_COUNT(conditions); i++)
        pthread_cond_destroy(conditions[i]);
    for (int i = 0; i < pipeline->thread_count; i++)
        sl_preparer_free(pipeline->threads[i].preparer);
    free(pipeline->backlog);
    free(pipeline->flights);
    free(pipeline->threads);
    free(pipeline->owed);
    free(pipeline);
}

static sl_pipeline *create(const sl_pipeline_options *options)
{
    sl_pipeline *pipeline = calloc(1, sizeof *pipeline);
    if (!pipeline)
        return NULL;
    const sl_engine_info *engine = sl_engine_about(options->engine);
    pipeline->options = *options;
    pipeline->pacer = sl_pacer_initial(engine->workers);
    pipeline->readers_left = options->source->readers;
    pthread_mutex_init(&pipeline->lock, NULL);
    sl_condition_init(&pipeline->can_start);
    sl_condition_init(&pipeline->can_decode);
    sl_condition_init(&pipeline->can_run);
    sl_condition_init(&pipeline->can_write);
    sl_condition_init(&pipeline->has_ended);

    /* One batch in each worker and one before or behind it; one being filled, one being written,
     * and one for the time that a flush takes. */
    pipeline->flight_count = 2 * engine->workers + 3;
    pipeline->decoder_count = engine->threads;
    pipeline->backlog = calloc((size_t)engine->threads * SL_BACKLOG_PER_DECODER, sizeof(sl_slot));
    pipeline->flights = calloc((size_t)pipeline->flight_count, sizeof(sl_flight));
    int threads = options->source->readers + engine->threads + engine->workers + 1;
    pipeline->threads = calloc((size_t)threads, sizeof(sl_stage_thread));
    bool complete = pipeline->backlog && pipeline->flights && pipeline->threads;
    for (int i = 0; complete && i < pipeline->flight_count; i++)
        complete = (pipeline->flights[i].batch = sl_engine_new_batch(options->engine)) != NULL;
    if (complete)
        return pipeline;
    destroy(pipeline);
    return NULL;
}

static starling_status start_stage(sl_pipeline *pipeline, const char *name, void *(*main)(void *),
                                   int count, starling_error *err)
{
    for (int number = 0; number < count; number++) {
        sl_stage_thread *thread = &pipeline->threads[pipeline->thread_count];
        *thread = (sl_stage_thread){.pipeline = pipeline, .number = number};
        bool decodes = main == sl_reader_main || main == sl_decoder_main;
        if (decodes && !(thread->preparer = sl_preparer_new(pipeline->options.engine)))
            return sl_out_of_memory(err);
        int code = pthread_create(&thread->id, NULL, main, thread);
        if (code) {
            sl_preparer_free(thread->preparer);
            return sl_fail(err, STARLING_NO_MEMORY, "cannot start a thread: %s", strerror(code));
        }
        pthread_setname_np(thread->id, name);
        pipeline->thread_count++;
    }
    return STARLING_OK;
}

static starling_status start_stages(sl_pipeline *pipeline, starling_error *err)
{
    const sl_engine_info *engine = sl_engine_about(pipeline->options.engine);
    SL_TRY(start_stage(pipeline, "writer", sl_writer_main, 1, err));
    SL_TRY(start_stage(pipeline, "compute", sl_compute_main, engine->workers, err));
    SL_TRY(start_stage(pipeline, "decoder", sl_decoder_main, engine->threads, err));
    return start_stage(pipeline, "reader", sl_reader_main, pipeline->options.source->readers, err);
}

starling_status sl_pipeline_start(const sl_pipeline_options *options, sl_pipeline **pipeline,
                                  starling_error *err)
{
    sl_pipeline *created = create(options);
    if (!created)
        return sl_fail(err, STARLING_NO_MEMORY, "out of memory for batches of %d alerts",
                       sl_engine_about(options->engine)->batch_size);
    created->began_ns = sl_now_ns();
    starling_error failure;
    starling_status status = start_stages(created, &failure);
    if (status == STARLING_OK) {
        *pipeline = created;
        return STARLING_OK;
    }
    sl_pipeline_lock(created);
    sl_pipeline_fail(created, &failure, true);
    pthread_mutex_unlock(&created->lock);
    sl_pipeline_finish(created, NULL, err);
    return status;
}

bool sl_pipeline_wait(sl_pipeline *pipeline, int64_t timeout_ns)
{
    int64_t deadline_ns = sl_now_ns() + timeout_ns;
    sl_pipeline_lock(pipeline);
    while (!pipeline->ended && sl_now_ns() < deadline_ns)
        sl_condition_wait_until(&pipeline->has_ended, &pipeline->lock, deadline_ns);
    bool ended = pipeline->ended;
    pthread_mutex_unlock(&pipeline->lock);
    return ended;
}

void sl_pipeline_stop(sl_pipeline *pipeline)
{
    sl_source *source = pipeline->options.source;
    if (!atomic_exchange(&pipeline->stopping, true) && source->interrupt)
        source->interrupt(source);
}

void sl_pipeline_measure(sl_pipeline *pipeline, sl_pipeline_stats *stats)
{
    sl_pipeline_lock(pipeline);
    *stats = pipeline->stats;
    stats->batches = pipeline->written;
    stats->running = (int)(pipeline->taken - pipeline->completed);
    stats->writing = (int)(pipeline->completed - pipeline->written);
    stats->pace = pipeline->pacer.pace;
    if (!pipeline->ended)
        stats->elapsed_ns = sl_now_ns() - pipeline->began_ns;
    sl_durations waits = pipeline->waits, latencies = pipeline->latencies;
    pthread_mutex_unlock(&pipeline->lock);

    stats->wait = sl_durations_percentiles(&waits);
    stats->latency = sl_durations_percentiles(&latencies);
    stats->read_ns = pipeline->read_ns;
    stats->decode_ns = pipeline->decode_ns;
    stats->engine_ns = pipeline->engine_ns;
    stats->sink_ns = pipeline->sink_ns;
}

starling_status sl_pipeline_finish(sl_pipeline *pipeline, sl_pipeline_stats *stats,
                                   starling_error *err)
{
    for (int i = 0; i < pipeline->thread_count; i++)
        pthread_join(pipeline->threads[i].id, NULL);
    if (stats)
        sl_pipeline_measure(pipeline, stats);
    starling_status status = sl_pass_on(err, &pipeline->failure);
    destroy(pipeline);
    return status;
}
