/* Gives the training script the library's own inputs, so that training and use cannot differ. */
#include "fit/forecast/inputs.h"

#include "backend/cpu/forecast_cpu.h"
#include "fit/forecast/curve.h"

#include <stdlib.h>

typedef struct {
    double jd, mag, mag_err; /* a limit's error is NaN */
    int64_t band;
} row;

typedef struct {
    double first_jd, last_jd, brightest_jd, brightest_mag; /* NaN if there is no forecast */
    double quantiles[4][SL_QUANTILES], p_bright, p_type[SL_FORECAST_TYPES]; /* given weights */
    float inputs[SL_FORECAST_INPUTS];
} example;

#pragma GCC visibility push(default)

const int sizes[SL_FORECAST_INNER_LAYERS + 3] = {SL_FORECAST_INPUTS, SL_FORECAST_WIDTH,
                                                 SL_FORECAST_WIDTH, SL_FORECAST_WIDTH,
                                                 SL_FORECAST_OUTPUTS};
const int size_count = SL_COUNT(sizes), members = SL_FORECAST_MEMBERS;
const int r_now_input = SL_FORECAST_INPUT_R_NOW, first_limit_input = INPUT_LIMITS;
const float clip = SL_FORECAST_CLIP;

/* Makes an example of the rows from each start to its end. `weights` may be NULL. False if memory
 * runs out. */
bool make_examples(const sl_forecast_weights *weights, const row *rows, size_t row_count,
                   const int64_t *starts, const int64_t *ends, example *examples, size_t count);

#pragma GCC visibility pop

static void add_forecast(const sl_forecast_weights *weights, const sl_forecast_curve *curve,
                         example *made)
{
    sl_forecast forecast;
    sl_forecast_on_cpu(weights, curve, &forecast);
    for (int q = 0; q < SL_QUANTILES; q++) {
        made->quantiles[0][q] = forecast.peak_jd[q];
        made->quantiles[1][q] = forecast.peak_mag[q];
        made->quantiles[2][q] = forecast.mag_3d[q];
        made->quantiles[3][q] = forecast.mag_7d[q];
    }
    made->p_bright = forecast.p_bright;
    for (int type = 0; type < SL_FORECAST_TYPES; type++)
        made->p_type[type] = forecast.p_type[type];
}

static example make_example(const sl_forecast_weights *weights, const sl_photometry *measured)
{
    sl_forecast_curve curve;
    sl_forecast_prepare(measured, 0, &curve, &(sl_reasons){0});
    if (curve.count == 0)
        return (example){NAN, NAN, NAN, NAN};
    example made = {curve.first_jd, curve.last_jd, curve.first_jd + curve.brightest_t,
                    curve.brightest_mag};
    forecast_process process;
    forecast_inputs(&process, &curve, made.inputs);
    if (weights)
        add_forecast(weights, &curve, &made);
    return made;
}

bool make_examples(const sl_forecast_weights *weights, const row *rows, size_t row_count,
                   const int64_t *starts, const int64_t *ends, example *examples, size_t count)
{
    sl_point *points = calloc(row_count, sizeof *points);
    if (!points)
        return false;
    for (size_t i = 0; i < row_count; i++) {
        row r = rows[i];
        points[i] = isnan(r.mag_err)
                        ? sl_point_of_limit(r.jd, (starling_band)r.band, r.mag)
                        : sl_point_of_mag(r.jd, (starling_band)r.band, r.mag, r.mag_err, false);
    }
    for (size_t i = 0; i < count; i++)
        examples[i] = make_example(
            weights, &(sl_photometry){points + starts[i], (size_t)(ends[i] - starts[i])});
    free(points);
    return true;
}
