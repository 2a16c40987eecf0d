/* The pipeline's promises about order, acknowledgement and failure. */
#include "pipeline/repeats.h"
#include "support/check.h"
#include "support/scripted_run.h"

static void one_readers_alerts_keep_their_order(void **state)
{
    (void)state;
    starling_error err;
    sl_pipeline_stats stats;
    begin_script(1, MOST_ALERTS);
    CHECK_OK(run_script(0, &stats, &err));
    assert_int_equal(stats.enriched, MOST_ALERTS);
    for (int i = 0; i < MOST_ALERTS; i++)
        assert_int_equal(play.order[i], i + 1);
}

static void repeats_are_written_once_and_acknowledged_after_their_twin(void **state)
{
    (void)state;
    starling_error err;
    sl_pipeline_stats stats;
    begin_script(MOST_READERS, MOST_ALERTS);
    play.copies = 3;
    CHECK_OK(run_script(0, &stats, &err));
    assert_int_equal(play.flushed, MOST_ALERTS);
    assert_int_equal(stats.skipped, 2 * MOST_ALERTS);
    assert_int_equal(play.acknowledged, 3 * MOST_ALERTS);
}

static void a_lone_alert_does_not_wait_for_company(void **state)
{
    (void)state;
    starling_error err;
    begin_script(2, 1);
    play.endless = true;
    CHECK_OK(run_script(1, NULL, &err));
    assert_int_equal(play.flushed, 1);
}

static void a_stop_finishes_all_that_was_read(void **state)
{
    (void)state;
    starling_error err;
    begin_script(MOST_READERS, MOST_ALERTS);
    play.endless = true;
    CHECK_OK(run_script(0, NULL, &err));
    assert_int_equal(play.flushed, play.read);
    assert_int_equal(play.acknowledged, play.read);
}

static void an_unreadable_input_costs_only_itself(void **state)
{
    (void)state;
    starling_error err;
    sl_pipeline_stats stats;
    begin_script(1, 100);
    play.unreadable_at = 50;
    CHECK_OK(run_script(0, &stats, &err));
    assert_int_equal(stats.unreadable, 1);
    assert_int_equal(play.acknowledged, 99);
}

static void a_failed_source_keeps_what_came_before(void **state)
{
    (void)state;
    starling_error err;
    begin_script(1, 100);
    play.source_fails_at = 50;
    assert_int_equal(run_script(0, NULL, &err), STARLING_IO_ERROR);
    assert_string_equal(err.message, "the source broke");
    assert_int_equal(play.acknowledged, 49);
}

static void a_failed_sink_acknowledges_nothing_unfinished(void **state)
{
    (void)state;
    starling_error err;
    begin_script(MOST_READERS, MOST_ALERTS);
    play.sink_fails_at = 500;
    assert_int_equal(run_script(0, NULL, &err), STARLING_IO_ERROR);
    assert_string_equal(err.message, "the sink broke");
    assert_int_equal(play.acknowledged, play.flushed);

    begin_script(1, 100);
    play.flush_fails = true;
    assert_int_equal(run_script(0, NULL, &err), STARLING_IO_ERROR);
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
