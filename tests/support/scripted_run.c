#include "support/scripted_run.h"

#include "pipeline/repeats.h"
#include "support/check.h"

#include <stdatomic.h>
#include <string.h>

enum { BATCH_SIZE = 7 };

script play;

static struct {
    atomic_int read, acknowledged;
    bool durable[MOST_ALERTS + 1];
    char receipts[MOST_ALERTS + 1];
    int64_t last_acknowledged[MOST_READERS];
    int acknowledged_early, acknowledged_out_of_order;
} tally;

static sl_read read_scripted(sl_source *self, int reader, sl_alert *alert, starling_error *err)
{
    int64_t candid = reader + 1 + (int64_t)(play.given[reader] / play.copies) * self->readers;
    if (candid > play.alerts) {
        sl_sleep_ns(play.endless ? SL_MS : 0);
        return play.endless ? SL_READ_IDLE : SL_READ_END;
    }
    play.given[reader]++;
    if (candid == play.unreadable_at || candid == play.source_fails_at) {
        sl_error_set(err, STARLING_IO_ERROR, "the source broke");
        return candid == play.unreadable_at ? SL_READ_UNREADABLE : SL_READ_FAILED;
    }
    alert->candid = candid;
    alert->receipt = &tally.receipts[candid];
    sl_candidate_set(&alert->candidate, SL_CANDIDATE_jd, 2460000.5);
    if (play.amend)
        play.amend(alert);
    tally.read++;
    return SL_READ_ALERT;
}

static starling_status acknowledge(sl_source *self, void *const *receipts, size_t count,
                                   starling_error *err)
{
    (void)err;
    for (size_t i = 0; i < count; i++) {
        int64_t candid = (char *)receipts[i] - tally.receipts;
        int64_t *last = &tally.last_acknowledged[(candid - 1) % self->readers];
        tally.acknowledged_early += !tally.durable[candid];
        tally.acknowledged_out_of_order += candid < *last;
        *last = candid;
    }
    tally.acknowledged += (int)count;
    return STARLING_OK;
}

static starling_status write_scripted(sl_sink *self, const sl_alert *alerts,
                                      const sl_result *results, size_t count, starling_error *err)
{
    (void)self;
    for (size_t i = 0; i < count; i++) {
        if (results[i].candid == play.sink_fails_at || alerts[i].candid != results[i].candid)
            return sl_fail(err, STARLING_IO_ERROR, "the sink broke");
        play.order[play.written++] = results[i].candid;
    }
    return STARLING_OK;
}

static starling_status flush_scripted(sl_sink *self, starling_error *err)
{
    (void)self;
    if (play.flush_fails)
        return sl_fail(err, STARLING_IO_ERROR, "the flush broke");
    while (play.flushed < play.written)
        tally.durable[play.order[play.flushed++]] = true;
    return STARLING_OK;
}

void begin_script(int readers, int alerts)
{
    memset(&tally, 0, sizeof tally);
    play = (script){.source = {readers, read_scripted, acknowledge},
                    .sink = {write_scripted, flush_scripted},
                    .device = "cpu",
                    .alerts = alerts,
                    .copies = 1};
}

starling_status run_script(int stop_after, sl_pipeline_stats *stats, starling_error *failure)
{
    starling_error err;
    sl_engine_options engine_options = {play.device, .no_classify = true, .threads = 3,
                                        .batch_size = BATCH_SIZE};
    sl_repeats *repeats = sl_repeats_new();
    CHECK(repeats, "out of memory");
    sl_gate gate = sl_repeats_gate(repeats);
    sl_sink *sink = &play.sink;
    sl_pipeline_options options = {NULL, &play.source, &gate, 1, &sink, 1};
    sl_pipeline *pipeline;
    CHECK_OK(sl_engine_open(&engine_options, &options.engine, &err));
    CHECK_OK(sl_pipeline_start(&options, &pipeline, &err));
    while (!sl_pipeline_wait(pipeline, SL_MS))
        if (play.endless && tally.acknowledged >= stop_after)
            sl_pipeline_stop(pipeline);
    starling_status status = sl_pipeline_finish(pipeline, stats, failure);
    sl_engine_close(options.engine);
    sl_repeats_free(repeats);
    play.read = tally.read;
    play.acknowledged = tally.acknowledged;
    assert_int_equal(tally.acknowledged_early, 0);
    assert_int_equal(tally.acknowledged_out_of_order, 0);
    return status;
}
