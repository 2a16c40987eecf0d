#include "fit/villar/trust.h"

static const double SURE_SIGMAS = 5, SEEN_SIGMAS = 3;

bool sl_villar_is_negative(const sl_point *point)
{
    return (point->negative && !isnan(point->mag)) || point->flux < -SURE_SIGMAS * point->flux_err;
}

static bool confirms(const sl_night *other, const sl_night *night)
{
    const double shortest_gap = 0.5, longest_gap = 60, most_ratio = 4; /* gaps in days */
    double gap = fabs(other->jd - night->jd);
    return other->trust == SL_TRUSTED && gap >= shortest_gap && gap <= longest_gap &&
           other->flux >= SEEN_SIGMAS * other->flux_err && other->flux >= night->flux / most_ratio;
}

bool sl_villar_is_confirmed(const sl_nights *nights, size_t point)
{
    enum { REACH = 6 }; /* nights of any band, on each side */
    int32_t index = nights->night_of[point];
    const sl_night *all = nights->nights, *night = &all[index];
    if ((night->before >= 0 && confirms(&all[night->before], night)) ||
        (night->after >= 0 && confirms(&all[night->after], night)))
        return true;
    for (int32_t i = SL_MAX(index - REACH, 0); i <= index + REACH && (size_t)i < nights->count; i++)
        if (confirms(&all[i], night))
            return true;
    return false;
}

/* Page's cumulative sum (1954, Biometrika 41, 100), for a shift of 2 sigma. Noise passes about
 * once in a million points, and no single point can. */
bool sl_villar_has_detection(const sl_villar_sample *samples, size_t count)
{
    const double enough = 6;
    double evidence = 0;
    for (size_t i = 0; i < count && evidence < enough; i++)
        evidence = fmax(0, evidence + fmin(samples[i].flux / samples[i].flux_err, SURE_SIGMAS) - 1);
    return evidence >= enough;
}

static double at_least(const sl_villar_sample *sample)
{
    return sample->flux - SEEN_SIGMAS * sample->flux_err;
}

static const sl_villar_sample *brightest_well_measured(const sl_villar_sample *samples,
                                                       size_t count)
{
    const sl_villar_sample *surest = samples, *end = samples + count;
    for (const sl_villar_sample *sample = samples; sample < end; sample++)
        if (sample->confirmed != surest->confirmed ? sample->confirmed
                                                   : at_least(sample) > at_least(surest))
            surest = sample;

    double least_snr = fmin(SURE_SIGMAS, surest->flux / surest->flux_err / 2);
    const sl_villar_sample *brightest = surest;
    for (const sl_villar_sample *sample = samples; sample < end; sample++)
        if (sample->confirmed == surest->confirmed && sample->flux >= brightest->flux &&
            sample->flux >= least_snr * sample->flux_err)
            brightest = sample;
    return brightest;
}

const sl_villar_sample *sl_villar_brightest_trusted(const sl_villar_sample *samples, size_t count)
{
    const double harmless_ratio = 1.25,
                 harmless_days = 30; /* well within the priors of A and t_0 */
    const sl_villar_sample *sure = brightest_well_measured(samples, count), *brightest = sure;
    for (const sl_villar_sample *sample = samples; sample < samples + count; sample++)
        if (sample->flux >= brightest->flux && sample->flux <= harmless_ratio * sure->flux &&
            fabs(sample->jd - sure->jd) <= harmless_days && at_least(sample) > 0)
            brightest = sample;
    return brightest;
}
