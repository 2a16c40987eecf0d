/* Decoders prepare the slots that readers have left for them, oldest first. */
#include "pipeline/stages.h"

starling_status sl_pipeline_decode(sl_pipeline *pipeline, sl_preparer *preparer, sl_slot slot,
                                   starling_error *err)
{
    int64_t began_ns = sl_now_ns();
    starling_status status = sl_prepare(preparer, slot.flight->batch, slot.index, err);
    pipeline->decode_ns += sl_now_ns() - began_ns;
    return status;
}

void sl_pipeline_count_decoded(sl_pipeline *pipeline, sl_slot slot)
{
    slot.flight->decoded++;
    sl_pipeline_mark_if_ready(pipeline, slot.flight);
}

/* How many slots it took: none once there will be no more. */
static int take_slots(sl_pipeline *pipeline, sl_slot slots[SL_SLOTS_PER_WAKE])
{
    while (!pipeline->aborted && (pipeline->backlog_count || pipeline->readers_left)) {
        if (pipeline->backlog_count && pipeline->decoding < sl_decoders_allowed(pipeline)) {
            int count = SL_MIN(SL_SLOTS_PER_WAKE, pipeline->backlog_count);
            for (int i = 0; i < count; i++)
                slots[i] = *sl_backlog_at(pipeline, i);
            pipeline->backlog_first = (int)(sl_backlog_at(pipeline, count) - pipeline->backlog);
            pipeline->backlog_count -= count;
            return count;
        }
        pthread_cond_wait(&pipeline->can_decode, &pipeline->lock);
    }
    return 0;
}

void *sl_decoder_main(void *argument)
{
    const sl_stage_thread *thread = argument;
    sl_pipeline *pipeline = thread->pipeline;
    sl_slot slots[SL_SLOTS_PER_WAKE];
    sl_pipeline_lock(pipeline);
    for (int count; (count = take_slots(pipeline, slots));) {
        pipeline->decoding++;
        pthread_mutex_unlock(&pipeline->lock);
        starling_error err;
        starling_status status = STARLING_OK;
        for (int i = 0; status == STARLING_OK && i < count; i++)
            status = sl_pipeline_decode(pipeline, thread->preparer, slots[i], &err);
        sl_pipeline_lock(pipeline);
        pipeline->decoding--;
        if (status != STARLING_OK)
            sl_pipeline_fail(pipeline, &err, true);
        for (int i = 0; status == STARLING_OK && i < count; i++)
            sl_pipeline_count_decoded(pipeline, slots[i]);
    }
    pthread_mutex_unlock(&pipeline->lock);
    return NULL;
}
