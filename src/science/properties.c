#include "science/properties.h"

#include "science/histories.h"
#include "science/photstats.h"
#include "science/variability.h"

#include <math.h>

enum { RECENT_DAYS = 30 };

static const char *why_stationary(const sl_photometry *curve, const sl_boom_rules *rules)
{
    double first_jd = NAN;
    for (size_t i = 0; i < curve->count; i++) {
        const sl_point *point = &curve->points[i];
        if (rules->strong_stationary && point->kind == SL_KIND_FORCED && point->weak)
            continue;
        first_jd = fmin(first_jd, point->jd);
        if (point->jd - first_jd > SL_MIN_BASELINE)
            return "the light curve spans more than 0.01 days";
    }
    return NULL;
}

static sl_detection_history count_detections(const sl_photometry *curve, double alert_jd)
{
    sl_detection_history history = {.first_neg_jd = NAN, .last_neg_jd = NAN};
    for (size_t i = 0; i < curve->count; i++) {
        const sl_point *point = &curve->points[i];
        if (point->kind != SL_KIND_DETECTION)
            continue;
        bool recent = point->jd >= alert_jd - RECENT_DAYS;
        history.n_det++;
        if (point->negative) {
            if (history.n_neg++ == 0)
                history.first_neg_jd = point->jd;
            history.last_neg_jd = point->jd;
            history.n_neg_30d += recent;
        } else {
            history.n_pos++;
            history.n_pos_30d += recent;
        }
    }
    return history;
}

enum { ANY_SURVEY = -1 };

/* The points that the photstats take, one for each time and band, in the curves' spare memory. */
static sl_photometry choose_points(const sl_light_curves *curves, int survey,
                                   const sl_boom_rules *rules)
{
    sl_photometry chosen = curves->spare;
    sl_point *latest[SL_BAND_COUNT] = {0};
    for (size_t i = 0; i < curves->known.count; i++) {
        const sl_point *point = &curves->known.points[i];
        if (point->state != SL_POINT_USABLE || (rules->positive_photstats && point->negative) ||
            (survey != ANY_SURVEY && point->survey != survey))
            continue;
        sl_point *twin = latest[point->band];
        if (!twin || twin->jd != point->jd)
            *(latest[point->band] = &chosen.points[chosen.count++]) = *point;
        else if (rules->least_error && point->mag_err < twin->mag_err)
            *twin = *point;
    }
    return chosen;
}

static void compute_photstats(const sl_light_curves *curves, int survey, const sl_boom_rules *rules,
                              sl_photstats *stats, sl_property_notes *notes)
{
    sl_photometry curve = choose_points(curves, survey, rules);
    sl_photstats_compute(&curve, stats, notes->no_rising, notes->no_fading);
    if (rules->recent)
        sl_photstats_add_window(&curve, SL_WINDOW_RECENT, stats);
    if (rules->last_day)
        sl_photstats_add_window(&curve, SL_WINDOW_LAST_DAY, stats);
}

static bool is_all_of(const sl_photometry *curve, sl_survey_id survey)
{
    for (size_t i = 0; i < curve->count; i++)
        if (curve->points[i].survey != survey)
            return false;
    return true;
}

void sl_curve_properties(const sl_alert *alert, const sl_light_curves *curves,
                         const sl_boom_rules *rules, sl_properties *properties,
                         sl_property_notes *notes)
{
    const sl_photometry *known = &curves->known;
    notes->stationary = why_stationary(&curves->own, rules);
    properties->stationary = notes->stationary != NULL;

    compute_photstats(curves, (int)alert->survey, rules, &properties->photstats, notes);
    if (is_all_of(known, alert->survey))
        properties->multisurvey_photstats = properties->photstats;
    else
        compute_photstats(curves, ANY_SURVEY, rules, &properties->multisurvey_photstats,
                          &(sl_property_notes){0});

    properties->detection_history =
        count_detections(&curves->own, alert->candidate.values[SL_CANDIDATE_jd]);
    if (rules->span)
        properties->detection_history.span = sl_detection_span_of(known, alert->survey);
    properties->multisurvey_history =
        rules->multisurvey ? sl_multisurvey_history_of(known) : (sl_multisurvey_history){0};
    properties->episode_history =
        rules->episodes ? sl_episodes_of(known, alert->survey) : (sl_episode_history){0};
    properties->variability = (sl_variability){0};
    if (rules->variability)
        sl_variability_compute(curves, alert->survey, &properties->variability);
    properties->facts = alert->facts;
}
