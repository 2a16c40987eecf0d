#include "science/properties.h"

#include "science/photstats.h"

#include <math.h>

enum { RECENT_DAYS = 30 };

static const char *why_stationary(const sl_photometry *curve)
{
    if (curve->count && curve->points[curve->count - 1].jd - curve->points[0].jd > SL_MIN_BASELINE)
        return "the light curve spans more than 0.01 days";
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

void sl_curve_properties(const sl_alert *alert, const sl_light_curves *curves,
                         const sl_boom_rules *rules, sl_properties *properties,
                         sl_property_notes *notes)
{
    notes->stationary = why_stationary(&curves->own);
    properties->stationary = notes->stationary != NULL;

    const sl_photometry *own = rules->positive_photstats ? &curves->own_positive : &curves->own;
    const sl_photometry *all =
        rules->positive_photstats ? &curves->multisurvey_positive : &curves->multisurvey;
    sl_photstats_compute(own, &properties->photstats, notes->no_rising, notes->no_fading);
    if (all->count == own->count) {
        properties->multisurvey_photstats = properties->photstats;
    } else {
        sl_property_notes unused;
        sl_photstats_compute(all, &properties->multisurvey_photstats, unused.no_rising,
                             unused.no_fading);
    }

    properties->detection_history =
        count_detections(&curves->own, alert->candidate.values[SL_CANDIDATE_jd]);
}
