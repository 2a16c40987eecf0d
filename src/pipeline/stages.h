/* The state that the pipeline's threads share.
 *
 * Batches are numbered as they start and live in a ring, which bounds memory. Workers take them in
 * that order and the writer frees them in that order, so one reader's alerts come out as they went
 * in. */
#pragma once

#include "engine/prepare.h"
#include "pipeline/pipeline.h"

#include <stdatomic.h>

/* Waking a thread costs its waker as much as reading half an alert, so decoders are woken for, and
 * take, several slots at a time. */
enum { SL_SLOTS_PER_WAKE = 8, SL_BACKLOG_PER_DECODER = 2 * SL_SLOTS_PER_WAKE };

/* A batch and how far it has come. */
typedef struct {
    sl_batch *batch;
    int decoded; /* slots */
    bool sealed; /* no more alerts join it */
    bool computed;
    int64_t started_ns;
    int64_t ready_ns; /* when it was both sealed and decoded; 0 until then */
} sl_flight;

typedef struct {
    sl_flight *flight;
    int index;
} sl_slot;

/* Receipts in the order read, each due once `batches_needed` batches are durable. */
typedef struct {
    void *receipt;
    uint64_t batches_needed;
} sl_owed_receipt;

typedef struct {
    sl_pipeline *pipeline;
    int number;            /* among the threads of its stage */
    sl_preparer *preparer; /* a reader's or a decoder's */
    pthread_t id;
} sl_stage_thread;

struct sl_pipeline {
    sl_pipeline_options options;
    int flight_count, thread_count, decoder_count;
    sl_flight *flights;
    sl_stage_thread *threads;
    int64_t began_ns;
    atomic_bool stopping; /* readers read no more */
    _Atomic int64_t read_ns, decode_ns, engine_ns, sink_ns;

    pthread_mutex_t lock; /* guards all below, and every flight */
    pthread_cond_t can_start, can_decode, can_run, can_write, has_ended;
    uint64_t started, taken, completed, written; /* batches */
    int readers_left, decoding;                  /* threads */
    sl_slot *backlog;                            /* a ring of the slots that wait for a decoder */
    int backlog_first, backlog_count;
    bool aborted; /* a stage has failed, and unfinished batches are dropped */
    bool ended;
    starling_error failure;
    sl_pacer pacer;
    int64_t last_start_ns;
    sl_owed_receipt *owed;
    size_t owed_count, owed_capacity;
    sl_durations waits, latencies;
    sl_pipeline_stats stats;
};

static inline sl_flight *sl_flight_of(sl_pipeline *pipeline, uint64_t batch_number)
{
    return &pipeline->flights[batch_number % (uint64_t)pipeline->flight_count];
}

static inline sl_slot *sl_backlog_at(sl_pipeline *pipeline, int position)
{
    int capacity = SL_BACKLOG_PER_DECODER * pipeline->decoder_count;
    return &pipeline->backlog[(pipeline->backlog_first + position) % capacity];
}

/* Readers decode too when the backlog is full, so each counts as one of the threads. */
static inline int sl_decoders_allowed(const sl_pipeline *pipeline)
{
    return SL_MAX(0, pipeline->decoder_count - pipeline->readers_left);
}

/* Without the lock. */
void sl_pipeline_lock(sl_pipeline *pipeline);
starling_status sl_pipeline_decode(sl_pipeline *pipeline, sl_preparer *preparer, sl_slot slot,
                                   starling_error *err);

/* These need the lock. */
void sl_pipeline_count_decoded(sl_pipeline *pipeline, sl_slot slot);
void sl_pipeline_pace(sl_pipeline *pipeline);
void sl_pipeline_seal(sl_pipeline *pipeline, sl_flight *flight);
void sl_pipeline_mark_if_ready(sl_pipeline *pipeline, sl_flight *flight);
void sl_pipeline_wake_all(sl_pipeline *pipeline);
/* Keeps the first failure and stops the readers. With `abort`, the other stages stop too. */
void sl_pipeline_fail(sl_pipeline *pipeline, const starling_error *err, bool abort);

/* Each stage's thread; the argument is its sl_stage_thread. */
void *sl_reader_main(void *argument);
void *sl_decoder_main(void *argument);
void *sl_compute_main(void *argument);
void *sl_writer_main(void *argument);
