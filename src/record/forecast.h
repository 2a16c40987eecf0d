/* What a light curve so far says of a supernova's peak, its next week and its type. */
#pragma once

#include "base/base.h"

enum { SL_P16, SL_P50, SL_P84, SL_QUANTILES };

enum { SL_SN_IA, SL_SN_II, SL_SN_IBC, SL_SN_IIN, SL_SLSN, SL_OTHER_TYPE, SL_FORECAST_TYPES };

/* Magnitudes are AB, in r. Quantiles ascend, so a magnitude's first is its bright end. */
typedef struct {
    bool present;   /* if false, no other member has a meaning */
    double from_jd; /* the latest detection, from which the 3 and 7 days count */
    double first_jd;
    int32_t n_detections; /* from first_jd to from_jd */
    double peak_jd[SL_QUANTILES];
    float peak_mag[SL_QUANTILES], mag_3d[SL_QUANTILES], mag_7d[SL_QUANTILES];
    float p_bright;
    float p_type[SL_FORECAST_TYPES];
    char version[24]; /* of the weights */
} sl_forecast;

enum { SL_FORECAST_MAX_POINTS = 48, SL_FORECAST_MAX_LIMITS = 16 };

/* A run of detections in one band, or an upper limit. */
typedef struct {
    float t;       /* days from first_jd */
    float mag;     /* less brightest_mag */
    float mag_err; /* 0 for a limit */
    int32_t band;  /* starling_band: g, r or i */
} sl_forecast_point;

/* A light curve as it is forecast. Holds no pointers, so that it can be copied to a GPU. */
typedef struct {
    int32_t count; /* of points; 0 if there is nothing to forecast */
    int32_t limit_count;
    int32_t n_detections;
    int32_t n_earlier; /* detections before the gap that precedes first_jd */
    double first_jd, last_jd;
    float brightest_mag, brightest_t;
    float since_previous_night;                       /* days; 0 if there is one night */
    sl_forecast_point points[SL_FORECAST_MAX_POINTS]; /* earliest first */
    sl_forecast_point limits[SL_FORECAST_MAX_LIMITS]; /* latest first */
} sl_forecast_curve;
