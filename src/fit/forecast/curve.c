#include "fit/forecast/curve.h"

#include "record/magnitude.h"

#include <string.h>

enum { BANDS = STARLING_BAND_I + 1 };

/* Days. */
static const double EPISODE_GAP = 60, NIGHT = 0.4, COMPANION_DAYS = 10;
static const double EARLY_LIMIT_DAYS = 30, LATE_LIMIT_DAYS = 10;

/* The training curves' range, in magnitudes. Those that stay fainter than DIM are also noisy. */
static const float FAINTEST_DETECTION = 22, BRIGHTEST_CURVE = 11, DIM = 21, LEAST_DIM_ERROR = 0.08f;

static const double LEAST_FORCED_SNR = 3;

static bool is_significant(const sl_point *point)
{
    double least_snr = point->kind == SL_KIND_FORCED ? LEAST_FORCED_SNR : 1;
    return point->band < BANDS && point->flux >= least_snr * point->flux_err;
}

static bool has_companion(const sl_photometry *measured, const sl_point *point)
{
    const sl_point *end = measured->points + measured->count;
    for (const sl_point *p = point + 1; p != end && p->jd - point->jd <= COMPANION_DAYS; p++)
        if (is_significant(p))
            return true;
    for (const sl_point *p = point;
         p != measured->points && point->jd - p[-1].jd <= COMPANION_DAYS;)
        if (is_significant(--p))
            return true;
    return false;
}

/* Years of forced photometry hold some noise over 3 sigma, so a weak flux must not be alone. */
static bool is_detection(const sl_photometry *measured, const sl_point *point)
{
    return is_significant(point) &&
           (point->kind != SL_KIND_FORCED || point->flux >= SL_LIMIT_SIGMAS * point->flux_err ||
            has_companion(measured, point));
}

static bool is_limit(const sl_point *point)
{
    return point->band < BANDS && point->kind != SL_KIND_DETECTION &&
           fabs(point->flux) < LEAST_FORCED_SNR * point->flux_err;
}

static float mag_of(const sl_point *point)
{
    return isnan(point->mag) ? (float)sl_mag_from_flux(point->flux) : point->mag;
}

/* The latest run of detections with no long gap. */
typedef struct {
    const sl_point *first, *last;
    size_t count, earlier, too_faint; /* the last are in neither of the other counts */
    double previous_night_jd;
} episode;

static episode find_episode(const sl_photometry *measured)
{
    episode found = {0};
    for (size_t i = measured->count; i-- > 0;) {
        const sl_point *point = &measured->points[i];
        if (!is_detection(measured, point))
            continue;
        bool is_earlier = found.first && found.first->jd - point->jd > EPISODE_GAP;
        if (mag_of(point) > FAINTEST_DETECTION) {
            found.too_faint += !is_earlier;
        } else if (is_earlier) {
            found.earlier++;
        } else {
            if (found.count++ == 0)
                found.last = point;
            found.first = point;
            if (found.previous_night_jd == 0 && found.last->jd - point->jd > NIGHT)
                found.previous_night_jd = point->jd;
        }
    }
    return found;
}

typedef struct {
    double start, weight, weighted_t, weighted_mag;
    int band;
} run;

/* Makes a point of each band's detections within `days` of the first of them. False if there are
 * too many. */
static bool merge(const sl_photometry *measured, const episode *span, double days,
                  sl_forecast_curve *curve)
{
    run runs[SL_FORECAST_MAX_POINTS];
    run *latest[BANDS] = {0};
    int count = 0;
    for (const sl_point *point = span->first; point <= span->last; point++) {
        if (!is_detection(measured, point))
            continue;
        double mag = mag_of(point);
        if (mag > FAINTEST_DETECTION)
            continue;
        double t = point->jd - span->first->jd;
        if (!latest[point->band] || t - latest[point->band]->start > days) {
            if (count == SL_FORECAST_MAX_POINTS)
                return false;
            latest[point->band] = &runs[count];
            runs[count++] = (run){.start = t, .band = point->band};
        }
        double mag_err = fmax(2.5 / M_LN10 * point->flux_err / point->flux, 1e-3);
        double weight = 1 / (mag_err * mag_err);
        latest[point->band]->weight += weight;
        latest[point->band]->weighted_t += weight * t;
        latest[point->band]->weighted_mag += weight * mag;
    }
    for (const run *r = runs; r != runs + count; r++)
        curve->points[curve->count++] = (sl_forecast_point){(float)(r->weighted_t / r->weight),
                                                            (float)(r->weighted_mag / r->weight),
                                                            (float)(1 / sqrt(r->weight)), r->band};
    return true;
}

static sl_forecast_point find_brightest(const sl_forecast_curve *curve)
{
    sl_forecast_point brightest = curve->points[0];
    for (int i = 1; i < curve->count; i++)
        if (curve->points[i].mag < brightest.mag)
            brightest = curve->points[i];
    return brightest;
}

static bool is_like_training(sl_forecast_point brightest, sl_reasons *reasons)
{
    if (brightest.mag < BRIGHTEST_CURVE)
        sl_reasons_add(reasons, SL_REASON_OUTSIDE_TRAINING,
                       "no forecast, as a point is brighter than magnitude %g", BRIGHTEST_CURVE);
    else if (brightest.mag > DIM && brightest.mag_err < LEAST_DIM_ERROR)
        sl_reasons_add(
            reasons, SL_REASON_OUTSIDE_TRAINING,
            "no forecast, as the curve is fainter than magnitude %g and deeper than ZTF's", DIM);
    else
        return true;
    return false;
}

/* Adds the limits from `oldest_jd` until `end`, latest first, while there are under `most`. One
 * that is no deeper than a later one in its band says nothing new. */
static void add_limits(const sl_photometry *measured, const sl_point *end, double oldest_jd,
                       int most, sl_forecast_curve *curve)
{
    double least_noise[BANDS] = {INFINITY, INFINITY, INFINITY};
    for (const sl_point *point = end; point != measured->points && curve->limit_count < most;) {
        if ((--point)->jd < oldest_jd)
            return;
        if (point->jd == end->jd || !is_limit(point) || point->flux_err >= least_noise[point->band])
            continue;
        least_noise[point->band] = point->flux_err;
        double mag = sl_mag_from_flux(SL_LIMIT_SIGMAS * point->flux_err);
        curve->limits[curve->limit_count++] =
            (sl_forecast_point){(float)(point->jd - curve->first_jd),
                                (float)(mag - curve->brightest_mag), 0, point->band};
    }
}

static bool has_enough(const episode *span, double now_jd, sl_reasons *reasons)
{
    if (span->too_faint > span->count)
        sl_reasons_add(reasons, SL_REASON_OUTSIDE_TRAINING,
                       "no forecast, as most detections are fainter than magnitude %g",
                       FAINTEST_DETECTION);
    else if (span->count + span->earlier < 2)
        sl_reasons_add(reasons, SL_REASON_TOO_FEW_DETECTIONS,
                       "the forecast needs 2 positive detections in g, r or i, and has %zu",
                       span->count);
    else if (now_jd != 0 && now_jd - span->last->jd > EPISODE_GAP)
        sl_reasons_add(reasons, SL_REASON_TOO_FEW_DETECTIONS,
                       "the forecast needs a positive detection in g, r or i in the last %g days",
                       EPISODE_GAP);
    else
        return true;
    return false;
}

void sl_forecast_prepare(const sl_photometry *measured, double now_jd, sl_forecast_curve *curve,
                         sl_reasons *reasons)
{
    curve->count = curve->limit_count = 0;
    episode span = find_episode(measured);
    if (!has_enough(&span, now_jd, reasons) || !span.last)
        return;
    curve->n_detections = (int32_t)SL_MIN(span.count, INT32_MAX);
    curve->n_earlier = (int32_t)SL_MIN(span.earlier, INT32_MAX);
    curve->first_jd = span.first->jd;
    curve->last_jd = span.last->jd;
    curve->since_previous_night =
        span.previous_night_jd != 0 ? (float)(span.last->jd - span.previous_night_jd) : 0;

    double days = NIGHT;
    while (!merge(measured, &span, days, curve))
        days *= 2;
    sl_forecast_point brightest = find_brightest(curve);
    if (!is_like_training(brightest, reasons)) {
        curve->count = 0;
        return;
    }
    curve->brightest_mag = brightest.mag;
    curve->brightest_t = brightest.t;
    for (int i = 0; i < curve->count; i++)
        curve->points[i].mag -= brightest.mag;
    add_limits(measured, span.last, fmax(curve->last_jd - LATE_LIMIT_DAYS, curve->first_jd),
               SL_FORECAST_MAX_LIMITS / 3, curve);
    add_limits(measured, span.first, curve->first_jd - EARLY_LIMIT_DAYS, SL_FORECAST_MAX_LIMITS,
               curve);
}
