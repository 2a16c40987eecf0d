#include "science/histories.h"

#include "record/magnitude.h"
#include "science/light_curve.h"

#include <stdio.h>

#define EPISODE_GAP_DAYS 30.0

static bool is_positive_detection(const sl_point *point)
{
    return point->kind == SL_KIND_DETECTION && point->state == SL_POINT_USABLE && !point->negative;
}

/* NaN unless the point is a non-detection. Where a faint forced point's exposure has no known
 * limit, its own noise gives one. */
static float limit_of(const sl_point *point)
{
    if (point->state == SL_POINT_UPPER_LIMIT)
        return point->mag;
    if (point->state != SL_POINT_LOW_SNR)
        return NAN;
    return point->exposure_limit != 0 ? point->exposure_limit
                                      : (float)sl_mag_from_flux(SL_LIMIT_SIGMAS * point->flux_err);
}

/* Of limits at one time the earlier survey's counts, and its non-detection before its forced flux.
 */
static const sl_point *later_limit(const sl_point *best, const sl_point *point)
{
    if (!isfinite(limit_of(point)))
        return best;
    bool wins = !best || point->jd > best->jd ||
                (point->survey == best->survey && point->kind == SL_KIND_LIMIT &&
                 best->kind != SL_KIND_LIMIT);
    return wins ? point : best;
}

static void note_forced(const sl_point *point, sl_detection_span *span)
{
    span->n_forced_detections++;
    if (isnan(span->first_forced_jd) && !point->negative && !point->weak)
        span->first_forced_jd = point->jd;
}

sl_detection_span sl_detection_span_of(const sl_photometry *known, sl_survey_id survey)
{
    sl_detection_span span = {.present = true,
                              .first_activity_jd = NAN,
                              .last_detection_jd = NAN,
                              .first_pos_jd = NAN,
                              .first_forced_jd = NAN};
    double night = NAN;
    for (size_t i = 0; i < known->count; i++) {
        const sl_point *point = &known->points[i];
        if (point->survey != survey || point->state != SL_POINT_USABLE)
            continue;
        span.first_activity_jd = fmin(span.first_activity_jd, point->jd);
        span.last_detection_jd = point->jd;
        if (point->kind == SL_KIND_FORCED)
            note_forced(point, &span);
        if (!is_positive_detection(point))
            continue;
        span.first_pos_jd = fmin(span.first_pos_jd, point->jd);
        span.n_nights += sl_night_of(point->jd) != night;
        night = sl_night_of(point->jd);
    }

    const sl_point *last = NULL, *before = NULL;
    for (size_t i = 0; i < known->count; i++) {
        const sl_point *point = &known->points[i];
        if (point->survey != survey)
            continue;
        last = later_limit(last, point);
        if (point->jd < span.first_pos_jd)
            before = last;
    }
    span.last_nondet_jd = last ? last->jd : NAN;
    span.last_nondet_maglim = last ? limit_of(last) : NAN;
    span.prediscovery_nondet_jd = before ? before->jd : NAN;
    span.prediscovery_nondet_maglim = before ? limit_of(before) : NAN;
    return span;
}

sl_episode_history sl_episodes_of(const sl_photometry *known, sl_survey_id survey)
{
    sl_episode_history history = {true, 0, EPISODE_GAP_DAYS, NAN, NAN, NAN, NAN, NAN};
    double previous_jd = NAN;
    for (size_t i = 0; i < known->count; i++) {
        const sl_point *point = &known->points[i];
        if (point->survey != survey || !is_positive_detection(point))
            continue;
        double gap = point->jd - previous_jd; /* NaN at the first */
        previous_jd = point->jd;
        if (gap <= EPISODE_GAP_DAYS)
            continue;
        history.n_episodes++;
        history.prev_gap_days = history.last_gap_days;
        history.last_gap_days = gap;
        history.longest_quiet_days = fmax(history.longest_quiet_days, gap);
        history.first_episode_jd = fmin(history.first_episode_jd, point->jd);
        history.last_episode_jd = point->jd;
    }
    return history;
}

static sl_sighting sighting_of(const sl_point *point)
{
    static const char *const names[] = {[SL_SURVEY_ZTF] = "ZTF",
                                        [SL_SURVEY_RUBIN] = "LSST",
                                        [SL_SURVEY_OTHER] = "",
                                        [SL_SURVEY_DECAM] = "DECAM"};
    if (!point)
        return (sl_sighting){0};
    sl_sighting sighting = {true, point->jd, limit_of(point), point->band};
    snprintf(sighting.survey, sizeof sighting.survey, "%s", names[point->survey]);
    return sighting;
}

sl_multisurvey_history sl_multisurvey_history_of(const sl_photometry *known)
{
    const sl_point *first = NULL, *limit = NULL;
    for (size_t i = 0; !first && i < known->count; i++)
        if (is_positive_detection(&known->points[i]))
            first = &known->points[i];
    for (size_t i = 0; first && known->points[i].jd < first->jd; i++)
        limit = later_limit(limit, &known->points[i]);
    return (sl_multisurvey_history){sighting_of(first), sighting_of(limit)};
}
