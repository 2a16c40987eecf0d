/* Chooses and merges the points that a forecast reads. */
#pragma once

#include "record/forecast.h"
#include "record/point.h"
#include "record/reasons.h"

/* `measured` is in time order, and sl_point_is_measured is true of all of it. `now_jd` is the
 * alert's time, or 0 for a curve that came without one. If there is nothing to forecast,
 * curve->count is 0 and `reasons` says why. */
void sl_forecast_prepare(const sl_photometry *measured, double now_jd, sl_forecast_curve *curve,
                         sl_reasons *reasons);
