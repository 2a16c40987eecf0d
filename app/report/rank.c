#include "report/rank.h"

#include <math.h>

#define LIKELY 0.5f      /* a score above this says yes */
#define BRIGHT_MAG 18.5f /* as for p_bright */
#define YOUNG_DAYS 10.0f /* the age that halves the merit */
#define FAINT_SHARE 0.25f

/* ACAI's belief in a transient is that it is hosted, nuclear or, if it stays in place, without a
 * host. Without trained networks the survey's real-bogus score has to do, which cannot tell a
 * transient from a variable star, and so makes nothing likely. */
static float transient_score(const sl_result *result)
{
    const float *scores = result->scores;
    bool stationary = result->properties.stationary;
    float acai = fmaxf(fmaxf(scores[SL_MODEL_ACAI_H], scores[SL_MODEL_ACAI_N]),
                       stationary ? scores[SL_MODEL_ACAI_O] : NAN);
    float btsbot = scores[SL_MODEL_BTSBOT];
    if (!isnan(result->scan.age) && !result->scan.isdiffpos) /* older results have neither */
        return 0;
    if (!result->untrained && !(isnan(acai) && isnan(btsbot)))
        return isnan(acai) || isnan(btsbot) ? fmaxf(acai, btsbot) : (acai + btsbot) / 2;
    float real = result->drb;
    return (isnan(real) ? 0.5f : real) * (stationary ? LIKELY : LIKELY / 2);
}

/* Results that were read from a file may hold anything. */
static float share(float value) { return value > 0 ? SL_MIN(value, 1) : 0; }

sl_rank sl_rank_of(const sl_result *result)
{
    const sl_forecast *forecast = &result->forecast;
    float age = result->scan.age / YOUNG_DAYS;
    float p_bright = forecast->present ? forecast->p_bright : (float)(result->mag < BRIGHT_MAG);
    sl_rank rank = {.transient = share(transient_score(result)),
                    .young = isnan(age) ? 0.5f : 1 / (1 + age * age),
                    .bright = FAINT_SHARE + (1 - FAINT_SHARE) * share(p_bright),
                    .mag = isnan(result->mag) ? INFINITY : result->mag,
                    .candid = result->candid};
    rank.merit = rank.transient * rank.young * rank.bright;
    if (!result->properties.rock && !result->properties.star)
        rank.tier = rank.transient > LIKELY ? SL_TIER_LIKELY : SL_TIER_UNLIKELY;
    return rank;
}
