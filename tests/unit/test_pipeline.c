/* The pipeline's promises about order, acknowledgement and failure, with a scripted source and
 * sink around an engine that only computes properties. */
#include "pipeline/pipeline.h"
#include "pipeline/repeats.h"
#include "support/check.h"

#include <stdatomic.h>
#include <string.h>

enum { MOST_READERS = 4, MOST_ALERTS = 4000, BATCH_SIZE = 7 };

/* Reader r gives the candids r + 1, r + 1 + readers, ... up to `alerts`, each `copies` times. */
typedef struct {
    sl_source source;
    sl_sink sink;
    int alerts, copies;
    bool endless;                                          /* idles instead of ending */
    int64_t unreadable_at, source_fails_at, sink_fails_at; /* candids; 0 is never */
    bool flush_fails;

    int given[MOST_READERS];
    atomic_int read;
    int64_t order[MOST_ALERTS];
    int written, flushed;
    bool durable[MOST_ALERTS + 1];
    char receipts[MOST_ALERTS + 1];
    int64_t last_acknowledged[MOST_READERS];
    atomic_int acknowledged;
    int acknowledged_early, acknowledged_out_of_order;
} script;

static script play;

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
    alert->receipt = &play.receipts[candid];
    sl_candidate_set(&alert->candidate, SL_CANDIDATE_jd, 2460000.5);
    play.read++;
    return SL_READ_ALERT;
}

static starling_status acknowledge(sl_source *self, void *const *receipts, size_t count,
                                   starling_error *err)
{
    (void)err;
    for (size_t i = 0; i < count; i++) {
        int64_t candid = (char *)receipts[i] - play.receipts;
        int64_t *last = &play.last_acknowledged[(candid - 1) % self->readers];
        play.acknowledged_early += !play.durable[candid];
        play.acknowledged_out_of_order += candid < *last;
        *last = candid;
    }
    play.acknowledged += (int)count;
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
        play.durable[play.order[play.flushed++]] = true;
    return STARLING_OK;
}

static void begin(int readers, int alerts)
{
    play = (script){.source = {readers, read_scripted, acknowledge},
                    .sink = {write_scripted, flush_scripted},
                    .alerts = alerts,
                    .copies = 1};
}

/* An endless source is stopped once `stop_after` alerts have been acknowledged. */
static starling_status run(int stop_after, sl_pipeline_stats *stats, starling_error *failure)
{
    starling_error err;
    sl_engine_options engine_options = {"cpu", .no_classify = true, .threads = 3,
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
        if (play.endless && play.acknowledged >= stop_after)
            sl_pipeline_stop(pipeline);
    starling_status status = sl_pipeline_finish(pipeline, stats, failure);
    sl_engine_close(options.engine);
    sl_repeats_free(repeats);
    assert_int_equal(play.acknowledged_early, 0);
    assert_int_equal(play.acknowledged_out_of_order, 0);
    return status;
}

static void one_readers_alerts_keep_their_order(void **state)
{
    (void)state;
    starling_error err;
    sl_pipeline_stats stats;
    begin(1, MOST_ALERTS);
    CHECK_OK(run(0, &stats, &err));
    assert_int_equal(stats.enriched, MOST_ALERTS);
    for (int i = 0; i < MOST_ALERTS; i++)
        assert_int_equal(play.order[i], i + 1);
}

static void repeats_are_written_once_and_acknowledged_after_their_twin(void **state)
{
    (void)state;
    starling_error err;
    sl_pipeline_stats stats;
    begin(MOST_READERS, MOST_ALERTS);
    play.copies = 3;
    CHECK_OK(run(0, &stats, &err));
    assert_int_equal(play.flushed, MOST_ALERTS);
    assert_int_equal(stats.skipped, 2 * MOST_ALERTS);
    assert_int_equal(play.acknowledged, 3 * MOST_ALERTS);
}

static void a_lone_alert_does_not_wait_for_company(void **state)
{
    (void)state;
    starling_error err;
    begin(2, 1);
    play.endless = true;
    CHECK_OK(run(1, NULL, &err));
    assert_int_equal(play.flushed, 1);
}

static void a_stop_finishes_all_that_was_read(void **state)
{
    (void)state;
    starling_error err;
    begin(MOST_READERS, MOST_ALERTS);
    play.endless = true;
    CHECK_OK(run(0, NULL, &err));
    assert_int_equal(play.flushed, play.read);
    assert_int_equal(play.acknowledged, play.read);
}

static void an_unreadable_input_costs_only_itself(void **state)
{
    (void)state;
    starling_error err;
    sl_pipeline_stats stats;
    begin(1, 100);
    play.unreadable_at = 50;
    CHECK_OK(run(0, &stats, &err));
    assert_int_equal(stats.unreadable, 1);
    assert_int_equal(play.acknowledged, 99);
}

static void a_failed_source_keeps_what_came_before(void **state)
{
    (void)state;
    starling_error err;
    begin(1, 100);
    play.source_fails_at = 50;
    assert_int_equal(run(0, NULL, &err), STARLING_IO_ERROR);
    assert_string_equal(err.message, "the source broke");
    assert_int_equal(play.acknowledged, 49);
}

static void a_failed_sink_acknowledges_nothing_unfinished(void **state)
{
    (void)state;
    starling_error err;
    begin(MOST_READERS, MOST_ALERTS);
    play.sink_fails_at = 500;
    assert_int_equal(run(0, NULL, &err), STARLING_IO_ERROR);
    assert_string_equal(err.message, "the sink broke");
    assert_int_equal(play.acknowledged, play.flushed);

    begin(1, 100);
    play.flush_fails = true;
    assert_int_equal(run(0, NULL, &err), STARLING_IO_ERROR);
    assert_int_equal(play.acknowledged, 0);
}

static bool skips(sl_gate gate, int64_t candid)
{
    static sl_alert alert;
    starling_error err;
    bool skip = false;
    alert.candid = candid;
    CHECK_OK(gate.admit(gate.context, &alert, &skip, &err));
    return skip;
}

static void repeats_are_remembered_for_the_window_and_exclusions_for_good(void **state)
{
    (void)state;
    sl_repeats *repeats = sl_repeats_new();
    CHECK(repeats && sl_repeats_exclude(repeats, -5), "out of memory");
    sl_gate gate = sl_repeats_gate(repeats);
    assert_false(skips(gate, 0));
    for (int64_t candid = 1; candid <= SL_REPEAT_WINDOW + 1; candid++)
        CHECK(!skips(gate, candid), "a new candid was skipped");
    assert_true(skips(gate, 0) && skips(gate, 1) && skips(gate, -5));
    sl_repeats_free(repeats);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_readers_alerts_keep_their_order),
        cmocka_unit_test(repeats_are_written_once_and_acknowledged_after_their_twin),
        cmocka_unit_test(a_lone_alert_does_not_wait_for_company),
        cmocka_unit_test(a_stop_finishes_all_that_was_read),
        cmocka_unit_test(an_unreadable_input_costs_only_itself),
        cmocka_unit_test(a_failed_source_keeps_what_came_before),
        cmocka_unit_test(a_failed_sink_acknowledges_nothing_unfinished),
        cmocka_unit_test(repeats_are_remembered_for_the_window_and_exclusions_for_good),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
