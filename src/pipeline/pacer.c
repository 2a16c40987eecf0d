#include "pipeline/pacer.h"

#include <math.h>

/* The queue integrates the interval's error, and a started batch reaches it some intervals later;
 * these gains keep that loop damped. The integral gain is per interval. */
static const double PROPORTIONAL_GAIN = 0.2, INTEGRAL_GAIN = 0.01;
/* As shares of the feed-forward interval. */
static const double INTEGRAL_LIMIT = 0.25, PROPORTIONAL_LIMIT = 3;

static double clamp(double value, double limit) { return fmax(-limit, fmin(value, limit)); }

/* More workers finish in larger clumps, and need more in hand. */
static double target_depth(int workers) { return 0.4 + workers / 8.0; }

sl_pacer sl_pacer_initial(int workers)
{
    return sl_pacer_step((sl_pacer){.workers = workers}, (sl_pace_measurement){0});
}

/* A moving average over about two rounds of all the workers. */
static double updated_average(const sl_pacer *pacer, sl_pace_measurement measured)
{
    double completions = (double)(measured.completed - pacer->last.completed);
    if (completions == 0)
        return pacer->average_ns;
    double sample = fmax(1, (double)(measured.busy_ns - pacer->last.busy_ns) / completions);
    double window = fmin((double)measured.completed, 2.0 * pacer->workers + 2);
    return pacer->average_ns + (sample - pacer->average_ns) * fmin(1, completions / window);
}

sl_pacer sl_pacer_step(sl_pacer pacer, sl_pace_measurement measured)
{
    pacer.average_ns = updated_average(&pacer, measured);
    double feed_forward_ns = pacer.average_ns / pacer.workers;
    double target = target_depth(pacer.workers);

    bool drained = measured.started == measured.completed;
    if (drained) {
        /* One for each worker, and a spare if there is no interval yet to start the next by. */
        pacer.bootstrap_until = measured.started + (uint64_t)pacer.workers + (feed_forward_ns == 0);
        pacer.integral = 0;
        pacer.depth = target;
    } else if (feed_forward_ns > 0) {
        double intervals = (double)(measured.now_ns - pacer.last.now_ns) / feed_forward_ns;
        double past_error = (pacer.last.depth - target) / (2 * target);
        pacer.depth += (pacer.last.depth - pacer.depth) * -expm1(-intervals);
        pacer.integral =
            clamp(pacer.integral + INTEGRAL_GAIN * past_error * intervals, INTEGRAL_LIMIT);
    }
    pacer.last = measured;

    double error = (pacer.depth - target) / (2 * target);
    sl_pace pace = {
        .feed_forward_ns = feed_forward_ns,
        .proportional_ns = feed_forward_ns * clamp(PROPORTIONAL_GAIN * error, PROPORTIONAL_LIMIT),
        .integral_ns = feed_forward_ns * pacer.integral,
        .bootstrapping = measured.started < pacer.bootstrap_until || feed_forward_ns == 0,
    };
    if (!pace.bootstrapping)
        pace.interval_ns = (int64_t)(feed_forward_ns + pace.proportional_ns + pace.integral_ns);
    else if (measured.started >= pacer.bootstrap_until)
        pace.interval_ns = SL_PACE_HOLD;
    pacer.pace = pace;
    return pacer;
}
