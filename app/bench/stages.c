#include "bench/stages.h"

#include "base/clock.h"
#include "engine/prepare.h"
#include "pipeline/pipeline.h"

#include <stdlib.h>

/* The alerts that the later stages work on: enough batches to be a fair sample of the input, and
 * for every thread to have slots of its own. */
enum { LEAST_SAMPLE = 750 };

typedef struct {
    sl_engine *engine;
    sl_source *source;
    sl_sink *sink;
    sl_batch **batches;
    int batch_count, batch_size;
} stage_inputs;

typedef struct stage_thread stage_thread;

/* Does one step of a stage, the thread's `turn`th, and adds to its `alerts`. */
typedef starling_status (*stage_step)(stage_thread *thread, int64_t turn);

struct stage_thread {
    const stage_inputs *inputs;
    stage_step step;
    int number, thread_count;
    int64_t duration_ns;
    pthread_t id;
    sl_alert alert;
    sl_preparer *preparer;
    int64_t flushed_ns;
    uint64_t alerts;
    double alerts_per_second;
    starling_error err;
};

/* Of `count` items, the one that is this thread's on this turn; no other thread ever has it. */
static int own_item(const stage_thread *thread, int64_t turn, int count)
{
    int owned = (count - thread->number + thread->thread_count - 1) / thread->thread_count;
    return thread->number + (int)(turn % owned) * thread->thread_count;
}

static starling_status read_alert(sl_source *source, int reader, sl_alert *alert,
                                  starling_error *err)
{
    starling_error cause;
    sl_read outcome;
    do {
        sl_alert_clear(alert);
        outcome = source->read(source, reader, alert, &cause);
    } while (outcome == SL_READ_UNREADABLE || outcome == SL_READ_IDLE);
    return outcome == SL_READ_FAILED ? sl_pass_on(err, &cause) : STARLING_OK;
}

static starling_status read_step(stage_thread *thread, int64_t turn)
{
    (void)turn;
    thread->alerts++;
    return read_alert(thread->inputs->source, thread->number, &thread->alert, &thread->err);
}

static starling_status decode_step(stage_thread *thread, int64_t turn)
{
    const stage_inputs *inputs = thread->inputs;
    if (!thread->preparer && !(thread->preparer = sl_preparer_new(inputs->engine)))
        return sl_out_of_memory(&thread->err);
    int item = own_item(thread, turn, inputs->batch_count * inputs->batch_size);
    thread->alerts++;
    return sl_prepare(thread->preparer, inputs->batches[item / inputs->batch_size],
                      item % inputs->batch_size, &thread->err);
}

static starling_status engine_step(stage_thread *thread, int64_t turn)
{
    const stage_inputs *inputs = thread->inputs;
    sl_batch *batch = inputs->batches[own_item(thread, turn, inputs->batch_count)];
    thread->alerts += (uint64_t)batch->count;
    return sl_engine_run(inputs->engine, thread->number, batch, &thread->err);
}

static starling_status write_step(stage_thread *thread, int64_t turn)
{
    sl_sink *sink = thread->inputs->sink;
    sl_batch *batch = thread->inputs->batches[own_item(thread, turn, thread->inputs->batch_count)];
    for (int slot = 0; slot < batch->count; slot++)
        batch->results[slot].candid = sl_replay_new_candid();
    thread->alerts += (uint64_t)batch->count;
    SL_TRY(sink->write(sink, batch->alerts, batch->results, (size_t)batch->count, &thread->err));
    if (sl_now_ns() - thread->flushed_ns < SL_LONGEST_UNFLUSHED_NS)
        return STARLING_OK;
    thread->flushed_ns = sl_now_ns();
    return sl_sink_flush(sink, &thread->err);
}

static void *repeat_step(void *argument)
{
    stage_thread *thread = argument;
    int64_t began_ns = sl_now_ns(), elapsed_ns = 0;
    for (int64_t turn = 0; elapsed_ns < thread->duration_ns; turn++) {
        if (thread->step(thread, turn) != STARLING_OK)
            break;
        elapsed_ns = sl_now_ns() - began_ns;
        thread->alerts_per_second = (double)thread->alerts * SL_SECOND / (double)elapsed_ns;
    }
    sl_alert_free(&thread->alert);
    sl_preparer_free(thread->preparer);
    return NULL;
}

static starling_status time_stage(const stage_inputs *inputs, stage_step step, int thread_count,
                                  int64_t duration_ns, sl_stage_rate *rate, starling_error *err)
{
    stage_thread *threads = calloc((size_t)thread_count, sizeof *threads);
    if (!threads)
        return sl_out_of_memory(err);
    starling_status status = STARLING_OK;
    int started = 0;
    while (started < thread_count && status == STARLING_OK) {
        stage_thread *thread = &threads[started];
        *thread = (stage_thread){inputs, step, started, thread_count, duration_ns};
        if (pthread_create(&thread->id, NULL, repeat_step, thread))
            status = sl_fail(err, STARLING_NO_MEMORY, "cannot start a thread");
        else
            started++;
    }
    *rate = (sl_stage_rate){.threads = thread_count};
    for (stage_thread *thread = threads; thread < threads + started; thread++) {
        pthread_join(thread->id, NULL);
        rate->alerts_per_second += thread->alerts_per_second;
        if (thread->err.status != STARLING_OK)
            status = sl_pass_on(err, &thread->err);
    }
    free(threads);
    return status;
}

static starling_status fill_sample(const stage_inputs *inputs, sl_preparer *preparer,
                                   starling_error *err)
{
    for (int i = 0; i < inputs->batch_count; i++) {
        sl_batch *batch = inputs->batches[i] = sl_engine_new_batch(inputs->engine);
        if (!batch)
            return sl_out_of_memory(err);
        for (; batch->count < batch->capacity; batch->count++) {
            SL_TRY(read_alert(inputs->source, 0, &batch->alerts[batch->count], err));
            SL_TRY(sl_prepare(preparer, batch, batch->count, err));
        }
    }
    return STARLING_OK;
}

/* A slow engine gets through only some of the sample; the writer needs finished rows. */
static starling_status time_stages(stage_inputs inputs, int64_t duration_ns,
                                   sl_stage_rate rates[SL_STAGE_COUNT], starling_error *err)
{
    const sl_engine_info *engine = sl_engine_about(inputs.engine);
    SL_TRY(time_stage(&inputs, read_step, inputs.source->readers, duration_ns,
                      &rates[SL_STAGE_READ], err));
    SL_TRY(time_stage(&inputs, decode_step, engine->threads, duration_ns, &rates[SL_STAGE_DECODE],
                      err));
    SL_TRY(time_stage(&inputs, engine_step, engine->workers, duration_ns, &rates[SL_STAGE_ENGINE],
                      err));
    inputs.batch_count = engine->workers;
    return time_stage(&inputs, write_step, 1, duration_ns, &rates[SL_STAGE_WRITE], err);
}

starling_status sl_measure_stages(sl_engine *engine, const sl_replay_options *input, sl_sink *sink,
                                  sl_stage_rate rates[SL_STAGE_COUNT], starling_error *err)
{
    const sl_engine_info *info = sl_engine_about(engine);
    int sample = SL_MAX(LEAST_SAMPLE, info->threads);
    stage_inputs inputs = {engine, .sink = sink, .batch_size = info->batch_size};
    inputs.batch_count = SL_MAX(info->workers, (sample + info->batch_size - 1) / info->batch_size);

    sl_replay_options endless = *input;
    endless.duration_ns = INT64_MAX / 2;
    SL_TRY(sl_replay_open(&endless, &inputs.source, err));
    inputs.batches = (sl_batch **)calloc((size_t)inputs.batch_count, sizeof *inputs.batches);
    sl_preparer *preparer = sl_preparer_new(engine);
    starling_status status =
        inputs.batches && preparer ? fill_sample(&inputs, preparer, err) : sl_out_of_memory(err);
    if (status == STARLING_OK)
        status = time_stages(inputs, input->duration_ns, rates, err);

    sl_preparer_free(preparer);
    for (int i = 0; inputs.batches && i < inputs.batch_count; i++)
        sl_engine_free_batch(engine, inputs.batches[i]);
    free((void *)inputs.batches);
    inputs.source->close(inputs.source);
    return status;
}
