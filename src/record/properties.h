/* BOOM's `properties` of an alert. A float or double that has no value is NaN. */
#pragma once

#include "record/alert.h"

/* A weighted straight line through part of one band's light curve. */
typedef struct {
    bool present;
    float rate, rate_error; /* mag/day; negative when brightening */
    float chi2;
    int32_t dof;
    float red_chi2; /* NaN at two points, also on BOOM's wire */
    int32_t nb_data;
    float dt; /* days */
} sl_rate;

/* One band's points in the last days of a light curve. */
typedef struct {
    bool present;
    float window_days;
    int32_t nb_data;
    float peak_mag;
    double peak_jd;
    sl_rate rising, fading;
} sl_window_stats;

typedef struct {
    bool present;
    double peak_jd;
    float peak_mag, peak_mag_err;
    float dt; /* days */
    sl_rate rising, fading;
    sl_window_stats recent, last_day;
    int32_t nb_data;
} sl_band_stats;

typedef struct {
    sl_band_stats bands[SL_BOOM_BAND_COUNT];
} sl_photstats;

typedef struct {
    bool is_sso;
    char designation[SL_NAME_SIZE]; /* empty if none */
    float separation_arcsec, predicted_mag;
    float sky_motion, phase_angle; /* degrees a day; degrees */
    float helio_dist, topo_dist;   /* au */
    char source[8];                /* empty if none */
} sl_sso;

#define SL_NO_SSO                                                                                  \
    {.separation_arcsec = NAN,                                                                     \
     .predicted_mag = NAN,                                                                         \
     .sky_motion = NAN,                                                                            \
     .phase_angle = NAN,                                                                           \
     .helio_dist = NAN,                                                                            \
     .topo_dist = NAN}

typedef struct {
    bool present;
    double first_activity_jd, last_detection_jd, first_pos_jd, first_forced_jd;
    int32_t n_forced_detections, n_nights;
    double last_nondet_jd, prediscovery_nondet_jd;
    float last_nondet_maglim, prediscovery_nondet_maglim;
} sl_detection_span;

typedef struct {
    int32_t n_det, n_pos, n_neg;
    double first_neg_jd, last_neg_jd;
    int32_t n_pos_30d, n_neg_30d;
    sl_detection_span span;
} sl_detection_history;

/* A detection, or a look that found nothing. */
typedef struct {
    bool present;
    double jd;
    float maglim;
    starling_band band;
    char survey[8]; /* as BOOM names it */
} sl_sighting;

typedef struct {
    sl_sighting first_pos, prediscovery_nondet;
} sl_multisurvey_history;

typedef struct {
    bool present;
    int32_t n_episodes;
    double gap_days, last_gap_days, prev_gap_days, longest_quiet_days;
    double first_episode_jd, last_episode_jd;
} sl_episode_history;

typedef struct {
    bool present;
    int32_t n;
    float chi2red, inv_vonneumannratio, stetson_j, stetson_k, skew;
    float median_abs_dev; /* nJy */
} sl_band_variability;

typedef struct {
    sl_band_variability bands[SL_BOOM_BAND_COUNT];
} sl_variability;

typedef struct {
    bool rock, star, near_brightstar, stationary;
    bool stars_known; /* else star and near_brightstar are null */
    sl_photstats photstats, multisurvey_photstats;
    sl_sso sso;
    sl_detection_history detection_history;
    float aperture_excess; /* mag; stored as activity.aperture_excess */
    sl_multisurvey_history multisurvey_history;
    sl_episode_history episode_history;
    sl_variability variability;
    sl_stored_facts facts;
} sl_properties;
