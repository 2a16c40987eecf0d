/* Decoders prepare each slot where it lies, oldest batch first. */
#include "engine/prepare.h"
#include "pipeline/stages.h"

/* The oldest batch with a slot that no decoder has taken. NULL once there will be no more. */
static sl_flight *await_slots(sl_pipeline *pipeline)
{
    while (!pipeline->aborted) {
        for (uint64_t number = pipeline->taken; number < pipeline->started; number++) {
            sl_flight *flight = sl_flight_of(pipeline, number);
            if (flight->claimed < flight->batch->count)
                return flight;
        }
        if (pipeline->readers_left == 0)
            break;
        pthread_cond_wait(&pipeline->can_decode, &pipeline->lock);
    }
    return NULL;
}

static starling_status decode(sl_preparer *preparer, sl_batch *batch, int first, int count,
                              starling_error *err)
{
    for (int slot = first; slot < first + count; slot++) {
        SL_TRY(sl_prepare(preparer, batch, slot, err));
        for (int stamp = 0; stamp < SL_STAMP_COUNT; stamp++)
            sl_buffer_free(&batch->alerts[slot].stamps[stamp]);
    }
    return STARLING_OK;
}

void *sl_decoder_main(void *argument)
{
    sl_pipeline *pipeline = ((sl_stage_thread *)argument)->pipeline;
    starling_error err;
    sl_preparer *preparer = sl_preparer_new(pipeline->options.engine);
    starling_status status = preparer ? STARLING_OK : sl_out_of_memory(&err);

    pthread_mutex_lock(&pipeline->lock);
    sl_flight *flight;
    while (status == STARLING_OK && (flight = await_slots(pipeline))) {
        int first = flight->claimed;
        int count = SL_MIN(SL_SLOTS_PER_WAKE, flight->batch->count - first);
        flight->claimed += count;
        pthread_mutex_unlock(&pipeline->lock);

        int64_t began_ns = sl_now_ns();
        status = decode(preparer, flight->batch, first, count, &err);
        pipeline->decode_ns += sl_now_ns() - began_ns;

        pthread_mutex_lock(&pipeline->lock);
        if (status == STARLING_OK) {
            flight->decoded += count;
            sl_pipeline_mark_if_ready(pipeline, flight);
        }
    }
    if (status != STARLING_OK)
        sl_pipeline_fail(pipeline, &err, true);
    pthread_mutex_unlock(&pipeline->lock);
    sl_preparer_free(preparer);
    return NULL;
}
