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

typedef struct {
    bool present;
    double peak_jd;
    float peak_mag, peak_mag_err;
    float dt; /* days */
    sl_rate rising, fading;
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
    int32_t n_det, n_pos, n_neg;
    double first_neg_jd, last_neg_jd;
    int32_t n_pos_30d, n_neg_30d;
} sl_detection_history;

typedef struct {
    bool rock, star, near_brightstar, stationary;
    bool stars_known; /* else star and near_brightstar are null */
    sl_photstats photstats, multisurvey_photstats;
    sl_sso sso;
    sl_detection_history detection_history;
    float aperture_excess; /* mag; stored as activity.aperture_excess */
} sl_properties;
