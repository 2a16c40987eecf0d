/* The forecast's process and networks as they are defined, in float64, and curves to try them on.
 */
#pragma once

#include "backend/backend.h"
#include "base/random.h"
#include "record/point.h"

#define SUPERNOVA_PEAK_JD 2460000.5

/* A curve like a type Ia's, seen in `bands` in turn every `step` days from `first_day` to
 * `last_day`, which count from its peak. Where it is fainter than `depth`, it has limits. */
typedef struct {
    const char *bands;
    double first_day, last_day, step;
    double peak_mag, depth;
} supernova;

double supernova_mag(double peak_mag, starling_band band, double day);
sl_photometry observe_supernova(supernova how, sl_random *random); /* the caller frees it */

/* A batch with only forecast_curves and results: curves of every length and mix of bands, and a
 * few with nothing to forecast. */
sl_batch varied_forecast_batch(int count);
void free_forecast_batch(sl_batch *batch);

sl_forecast reference_forecast(const sl_forecast_curve *curve);

/* Fails the test unless they are within 0.002 in magnitudes and chances, and in time 0.01 day plus
 * 0.2% of the interval. */
void check_forecast(const sl_forecast *got, const sl_forecast *want);

/* A backend that only forecasts, or NULL. */
sl_backend *open_forecaster(const sl_backend_kind *kind, int batch_size, starling_error *err);
void forecast_slots(sl_backend *backend, const sl_batch *batch, int first, int count);
