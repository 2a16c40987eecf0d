/* All that starling says about one alert, or about one light curve from a table. */
#pragma once

#include "record/forecast.h"
#include "record/model_input.h"
#include "record/properties.h"
#include "record/reasons.h"
#include "record/scan.h"
#include "record/summary.h"
#include "record/villar_fit.h"

typedef struct sl_value sl_value;

enum { SL_MAX_NEVER_NULL = 512 };

/* Owns nothing, so it can be copied. A table's result has no alert's values. */
typedef struct {
    int64_t candid;
    char object_id[SL_NAME_SIZE];
    double jd, ra, dec; /* days, degrees, degrees */
    starling_band band;
    float mag, mag_err;
    bool has_programid;
    int32_t programid;
    float drb; /* NaN if absent */
    char survey[8];
    char counterpart_id[SL_NAME_SIZE];
    float reliability, diffmaglim;
    float flux_njy, flux_err_njy, snr;
    float scores[SL_MAX_MODELS]; /* in model order; NaN if absent */
    bool untrained;              /* a network's weights are random, so the scores mean nothing */
    sl_properties properties;
    sl_villar_fit fit;
    sl_forecast forecast;
    sl_summary summary;
    sl_scan scan;
    sl_reasons reasons;
    /* A bit for each integer, flag or band that a result file left out. Use sl_field_get. */
    uint8_t unread[SL_MAX_NEVER_NULL / 8];
    const sl_value *added; /* borrowed: a value for each added column of the schema; or NULL */
} sl_result;
