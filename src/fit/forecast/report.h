/* What the networks' outputs mean. One source for the CPU and the GPU. */
#pragma once

#include "fit/forecast/process.h"
#include "fit/forecast/version.h"

#include <string.h>

/* Each quantity has three outputs: a lower width, its median and an upper width. */
enum { PEAK_TIME = 0, PEAK_MAG = 3, MAG_3D = 6, MAG_7D = 9, BRIGHT = 12, TYPES = 13 };

#define PEAK_TIME_SCALE 10.0 /* days; the output is asinh(time / this) */

FORECAST_INLINE float forecast_softplus(float x) { return fmaxf(x, 0) + log1pf(expf(-fabsf(x))); }

FORECAST_INLINE void forecast_quantiles(const float *outputs, float origin,
                                        float quantiles[SL_QUANTILES])
{
    quantiles[SL_P50] = origin + outputs[SL_P50];
    quantiles[SL_P16] = quantiles[SL_P50] - forecast_softplus(outputs[SL_P16]);
    quantiles[SL_P84] = quantiles[SL_P50] + forecast_softplus(outputs[SL_P84]);
}

FORECAST_INLINE void forecast_chances(const float *logits, float chances[SL_FORECAST_TYPES])
{
    float largest = logits[0];
    for (int type = 1; type < SL_FORECAST_TYPES; type++)
        largest = fmaxf(largest, logits[type]);
    float sum = 0;
    for (int type = 0; type < SL_FORECAST_TYPES; type++) {
        chances[type] = expf(logits[type] - largest);
        sum += chances[type];
    }
    for (int type = 0; type < SL_FORECAST_TYPES; type++)
        chances[type] /= sum;
}

/* For a curve that has points. `outputs` is the members' mean, and `r_now` the input of that name.
 */
FORECAST_INLINE void forecast_report(const sl_forecast_curve *curve, const float *outputs,
                                     float r_now, sl_forecast *forecast)
{
    const char version[sizeof forecast->version] = SL_FORECAST_VERSION;
    memcpy(forecast->version, version, sizeof version);
    forecast->present = true;
    forecast->from_jd = curve->last_jd;
    forecast->first_jd = curve->first_jd;
    forecast->n_detections = curve->n_detections;
    forecast->p_bright = 1 / (1 + expf(-outputs[BRIGHT]));
    float times[SL_QUANTILES];
    forecast_quantiles(outputs + PEAK_TIME, 0, times);
    for (int q = 0; q < SL_QUANTILES; q++)
        forecast->peak_jd[q] =
            curve->first_jd + fmax(curve->brightest_t + PEAK_TIME_SCALE * sinhf(times[q]), 0.0);
    forecast_quantiles(outputs + PEAK_MAG, curve->brightest_mag, forecast->peak_mag);
    forecast_quantiles(outputs + MAG_3D, curve->brightest_mag + r_now, forecast->mag_3d);
    forecast_quantiles(outputs + MAG_7D, curve->brightest_mag + r_now, forecast->mag_7d);
    forecast_chances(outputs + TYPES, forecast->p_type);
}
