/* The pacer against a simulated pipeline, on a simulated clock. */
#include "base/clock.h"
#include "base/random.h"
#include "pipeline/pacer.h"
#include "pipeline/percentiles.h"
#include "support/check.h"

enum { MOST_WORKERS = 8, MOST_BATCHES = 4096 };
static const int64_t TICK_NS = 20 * SL_US, FILL_NS = 4 * SL_MS;

typedef struct {
    int workers;
    double work_ms;  /* a batch's, on the first worker alone; 10% noise is added */
    double slowness; /* the last worker takes this much longer: 1 is twice as long */
    bool contended;  /* busy workers share one device, as two streams share a GPU */
    double (*work_factor)(double seconds);
    double (*batches_offered)(double seconds); /* so far; NULL is no end of them */
    bool unpaced;
    double from_s, until_s; /* the span that is measured; the run ends with it */
} scenario;

typedef struct {
    int completed, bootstraps, deepest;
    double wait_p95_ms, worst_start_delay_ms, largest_integral_share;
    sl_pace last_pace;
} outcome;

typedef struct {
    scenario plan;
    sl_random random;
    sl_pacer pacer;
    sl_pace_measurement now;
    uint64_t ready, taken;
    int64_t started_ns[MOST_BATCHES], last_start_ns, offered_ns;
    double work_left_ns[MOST_WORKERS];
    int64_t took_at_ns[MOST_WORKERS];
    sl_durations waits;
    outcome seen;
} simulation;

static double seconds(const simulation *sim) { return (double)sim->now.now_ns / SL_SECOND; }

static bool measuring(const simulation *sim) { return seconds(sim) >= sim->plan.from_s; }

static void tell_pacer(simulation *sim)
{
    bool was_bootstrapping = sim->pacer.pace.bootstrapping;
    sim->now.depth = (int)(sim->ready - sim->taken);
    sim->pacer = sl_pacer_step(sim->pacer, sim->now);
    sl_pace pace = sim->seen.last_pace = sim->pacer.pace;
    sim->seen.bootstraps += pace.bootstrapping && !was_bootstrapping;
    sim->seen.deepest = SL_MAX(sim->seen.deepest, measuring(sim) ? sim->now.depth : 0);
    if (pace.feed_forward_ns > 0)
        sim->seen.largest_integral_share =
            fmax(sim->seen.largest_integral_share, fabs(pace.integral_ns) / pace.feed_forward_ns);
}

static void start_batch_if_due(simulation *sim)
{
    const scenario *plan = &sim->plan;
    int64_t now_ns = sim->now.now_ns;
    if (plan->batches_offered &&
        plan->batches_offered(seconds(sim)) < (double)sim->now.started + 1) {
        sim->offered_ns = now_ns;
        return;
    }
    bool pool_has_room = sim->now.started - sim->now.completed < 2 * (uint64_t)plan->workers + 3;
    bool due = plan->unpaced || now_ns - sim->last_start_ns >= sim->pacer.pace.interval_ns;
    if (!pool_has_room || !due)
        return;
    if (measuring(sim))
        sim->seen.worst_start_delay_ms =
            fmax(sim->seen.worst_start_delay_ms, (double)(now_ns - sim->offered_ns) / SL_MS);
    sim->last_start_ns = sim->started_ns[sim->now.started++ % MOST_BATCHES] = now_ns;
    tell_pacer(sim);
}

static void take_batch(simulation *sim, int worker)
{
    const scenario *plan = &sim->plan;
    int64_t ready_ns = sim->started_ns[sim->taken++ % MOST_BATCHES] + FILL_NS;
    if (measuring(sim))
        sl_durations_add(&sim->waits, sim->now.now_ns - ready_ns);
    double slowdown = 1 + plan->slowness * worker / SL_MAX(1, plan->workers - 1);
    double factor = plan->work_factor ? plan->work_factor(seconds(sim)) : 1;
    sim->work_left_ns[worker] =
        plan->work_ms * SL_MS * slowdown * factor * sl_random_uniform(&sim->random, 0.9, 1.1);
    sim->took_at_ns[worker] = sim->now.now_ns;
    tell_pacer(sim);
}

static void advance_workers(simulation *sim)
{
    uint64_t busy = sim->taken - sim->now.completed;
    double speed = sim->plan.contended && busy > 1 ? 1.15 / (double)busy : 1;
    for (int worker = 0; worker < sim->plan.workers; worker++) {
        if (sim->work_left_ns[worker] > 0 && (sim->work_left_ns[worker] -= TICK_NS * speed) <= 0) {
            sim->now.busy_ns += sim->now.now_ns - sim->took_at_ns[worker];
            sim->now.completed++;
            sim->seen.completed += measuring(sim);
            tell_pacer(sim);
        }
        if (sim->work_left_ns[worker] <= 0 && sim->taken < sim->ready)
            take_batch(sim, worker);
    }
}

static outcome simulate(scenario plan)
{
    static simulation sim;
    sim = (simulation){.plan = plan, .random = {7}, .pacer = sl_pacer_initial(plan.workers)};
    for (; seconds(&sim) < plan.until_s; sim.now.now_ns += TICK_NS) {
        start_batch_if_due(&sim);
        if (sim.ready < sim.now.started &&
            sim.now.now_ns >= sim.started_ns[sim.ready % MOST_BATCHES] + FILL_NS) {
            sim.ready++;
            tell_pacer(&sim);
        }
        advance_workers(&sim);
    }
    sim.seen.wait_p95_ms = (double)sl_durations_percentiles(&sim.waits).p95_ns / SL_MS;
    return sim.seen;
}

/* The pacer's promise: 97% of the unpaced throughput, and this share of its wait. */
static outcome check_against_unpaced(scenario plan, double wait_share)
{
    outcome paced = simulate(plan);
    plan.unpaced = true;
    outcome unpaced = simulate(plan);
    CHECK(unpaced.completed > 0 && paced.completed >= 0.97 * unpaced.completed,
          "%d workers: %d batches paced, %d unpaced", plan.workers, paced.completed,
          unpaced.completed);
    CHECK(paced.wait_p95_ms <= wait_share * unpaced.wait_p95_ms,
          "%d workers: p95 wait %.2f ms paced, %.2f unpaced", plan.workers, paced.wait_p95_ms,
          unpaced.wait_p95_ms);
    return paced;
}

static void bootstrap_fills_the_pipeline_then_holds(void **state)
{
    (void)state;
    sl_pacer pacer = sl_pacer_initial(2);
    for (uint64_t started = 1; started <= 3; started++) {
        assert_true(pacer.pace.bootstrapping && pacer.pace.interval_ns == 0);
        pacer = sl_pacer_step(pacer, (sl_pace_measurement){.started = started});
    }
    assert_true(pacer.pace.interval_ns == SL_PACE_HOLD);

    /* Two pipelined workers finish almost together; their own times count, not that gap. */
    sl_pace_measurement measured = {20 * SL_MS, 20 * SL_MS, .started = 3, .completed = 1};
    pacer = sl_pacer_step(pacer, measured);
    measured = (sl_pace_measurement){20 * SL_MS + 1, 40 * SL_MS, .started = 3, .completed = 2};
    pacer = sl_pacer_step(pacer, measured);
    assert_false(pacer.pace.bootstrapping);
    assert_true(close_to(pacer.pace.feed_forward_ns, 10 * SL_MS, 1e-9, 0));
}

static void loses_little_while_the_pipeline_fills(void **state)
{
    (void)state;
    check_against_unpaced((scenario){.workers = 2, .work_ms = 10, .until_s = 0.5}, 0.7);
}

static void serves_one_to_eight_unequal_workers(void **state)
{
    (void)state;
    for (int workers = 1; workers <= MOST_WORKERS; workers++)
        for (int slowness = 0; slowness <= 2; slowness++)
            check_against_unpaced((scenario){workers, 16, slowness, .from_s = 1, .until_s = 5},
                                  0.5);
}

static void serves_workers_that_contend(void **state)
{
    (void)state;
    check_against_unpaced((scenario){2, 6, .contended = true, .from_s = 1, .until_s = 5}, 0.5);
}

static double triples_at_one_second(double time_s) { return time_s < 1 ? 1 : 3; }
static double thirds_at_one_second(double time_s) { return time_s < 1 ? 3 : 1; }

static void follows_a_step_in_processing_time(void **state)
{
    (void)state;
    scenario plan = {2, 10, .work_factor = triples_at_one_second, .from_s = 1.5, .until_s = 5};
    outcome slower = check_against_unpaced(plan, 0.5);
    assert_true(close_to(slower.last_pace.feed_forward_ns, 15 * SL_MS, 0.1, 0));
    plan.work_factor = thirds_at_one_second;
    plan.from_s = 1.2;
    outcome faster = check_against_unpaced(plan, 0.5);
    assert_true(close_to(faster.last_pace.feed_forward_ns, 5 * SL_MS, 0.1, 0));
}

static double slow_then_endless(double time_s) { return time_s < 3 ? time_s * 120 : 1e9; }

static void never_holds_back_a_slow_producer_nor_remembers_it(void **state)
{
    (void)state;
    scenario plan = {2, 10, .batches_offered = slow_then_endless, .from_s = 0.1, .until_s = 2.99};
    outcome slow = simulate(plan);
    assert_int_in_range(slow.completed, 345, 348);
    assert_true(slow.worst_start_delay_ms < 0.1);
    assert_true(slow.largest_integral_share > 0.2 && slow.largest_integral_share <= 0.25 + 1e-9);

    plan.from_s = 3;
    plan.until_s = 7;
    check_against_unpaced(plan, 0.7);
}

static double a_burst_each_second(double time_s) { return 100 * floor(time_s + 1); }

static void bootstraps_again_after_each_idle_gap(void **state)
{
    (void)state;
    scenario plan = {2, 10, .batches_offered = a_burst_each_second, .until_s = 3.99};
    outcome bursts = check_against_unpaced(plan, 0.6);
    assert_int_equal(bursts.completed, 400);
    assert_int_equal(bursts.bootstraps, 4);

    /* A burst goes through as fast as it would unpaced. */
    plan.from_s = 3;
    plan.until_s = 3.45;
    check_against_unpaced(plan, 0.6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bootstrap_fills_the_pipeline_then_holds),
        cmocka_unit_test(loses_little_while_the_pipeline_fills),
        cmocka_unit_test(serves_one_to_eight_unequal_workers),
        cmocka_unit_test(serves_workers_that_contend),
        cmocka_unit_test(follows_a_step_in_processing_time),
        cmocka_unit_test(never_holds_back_a_slow_producer_nor_remembers_it),
        cmocka_unit_test(bootstraps_again_after_each_idle_gap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
