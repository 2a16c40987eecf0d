#include "support/forecast_reference.h"

#include "fit/forecast/curve.h"
#include "fit/forecast/inputs.h"
#include "fit/forecast/report.h"
#include "support/check.h"

#include <stdlib.h>
#include <string.h>

double supernova_mag(double peak_mag, starling_band band, double day)
{
    const double rise_days = 18;
    double bluer = band == STARLING_BAND_G ? -0.1 + 1.1 / (1 + exp((16 - day) / 5)) : 0;
    if (day <= -rise_days)
        return 99;
    if (day < 0)
        return peak_mag + bluer - 5 * log10(sin(M_PI_2 * (1 + day / rise_days)));
    return peak_mag + bluer + 0.042 * (hypot(day, 4) - 4);
}

sl_photometry observe_supernova(supernova how, sl_random *random)
{
    sl_photometry points = {0};
    for (size_t visit = 0; how.first_day + (double)visit * how.step <= how.last_day; visit++) {
        double day = how.first_day + (double)visit * how.step;
        starling_band band = STARLING_BAND_G;
        while (sl_band_names[band][0] != how.bands[visit % strlen(how.bands)])
            band++;
        double mag = supernova_mag(how.peak_mag, band, day);
        double error = 0.02 + 0.2 * pow(10, 0.4 * (mag - how.depth));
        double jd = SUPERNOVA_PEAK_JD + day;
        sl_point point =
            mag > how.depth
                ? sl_point_of_limit(jd, band, sl_random_normal(random, how.depth, 0.2))
                : sl_point_of_mag(jd, band, sl_random_normal(random, mag, error), error, false);
        CHECK(sl_photometry_add(&points, point), "out of memory");
    }
    return points;
}

sl_batch varied_forecast_batch(int count)
{
    static const char *const bands[] = {"gr", "gr", "rg", "grr", "gri", "g", "r", "i"};
    sl_batch batch = {.count = count, .capacity = count};
    batch.forecast_curves = calloc((size_t)count, sizeof *batch.forecast_curves);
    batch.results = calloc((size_t)count, sizeof *batch.results);
    CHECK(batch.forecast_curves && batch.results, "out of memory");
    sl_random random = {7};
    for (int slot = 0; slot < count; slot++) {
        supernova how = {bands[slot % SL_COUNT(bands)], -40};
        how.last_day = -18 + exp(sl_random_uniform(&random, 1, 5));
        how.step = exp(sl_random_uniform(&random, -1.5, 1));
        how.peak_mag = sl_random_uniform(&random, 15, 19.5);
        how.depth = 20.5;
        sl_photometry points = observe_supernova(how, &random);
        sl_forecast_prepare(&points, 0, &batch.forecast_curves[slot], &batch.results[slot].reasons);
        sl_photometry_free(&points);
    }
    return batch;
}

void free_forecast_batch(sl_batch *batch)
{
    free(batch->forecast_curves);
    free(batch->results);
}

static double covariance(sl_forecast_point a, sl_forecast_point b)
{
    static const double nanometres[] = {
        [STARLING_BAND_G] = 472, [STARLING_BAND_R] = 634, [STARLING_BAND_I] = 789};
    double x = sqrt(3) * fabs(log((a.t + 12.0) / (b.t + 12.0))) / PROCESS_LENGTH;
    double apart = log(nanometres[a.band] / nanometres[b.band]) / 0.64;
    return 1.1 * 1.1 * (1 + x) * exp(-x) * exp(-apart * apart / 2);
}

typedef struct {
    int count;
    double at[SL_FORECAST_MAX_POINTS];
} vector;

static double dot(const vector *a, const vector *b)
{
    double sum = 0;
    for (int i = 0; i < a->count; i++)
        sum += a->at[i] * b->at[i];
    return sum;
}

/* Solves L x = b, where `factor` holds the rows of Cholesky's L. */
static vector whiten(const vector *factor, vector b)
{
    vector x = {0};
    for (; x.count < b.count; x.count++)
        x.at[x.count] = (b.at[x.count] - dot(&x, &factor[x.count])) / factor[x.count].at[x.count];
    return x;
}

static vector whitened_covariances(const vector *factor, const sl_forecast_curve *curve, int count,
                                   sl_forecast_point with)
{
    vector covariances = {count};
    for (int i = 0; i < count; i++)
        covariances.at[i] = covariance(curve->points[i], with);
    return whiten(factor, covariances);
}

static void solve_process(forecast_process *process, const sl_forecast_curve *curve)
{
    vector factor[SL_FORECAST_MAX_POINTS];
    vector mags = {curve->count};
    for (int i = 0; i < curve->count; i++) {
        sl_forecast_point point = curve->points[i];
        double noise = pow(point.mag_err, 2) + 0.03 * 0.03;
        factor[i] = whitened_covariances(factor, curve, i, point);
        factor[i].at[i] = sqrt(covariance(point, point) + noise - dot(&factor[i], &factor[i]));
        mags.at[i] = point.mag - 0.5;
    }
    mags = whiten(factor, mags);
    process->roughness = (float)(dot(&mags, &mags) / curve->count);
    for (int time = 0; time < PROCESS_TIMES; time++) {
        sl_forecast_point in_r = {.t = process->times[time], .band = STARLING_BAND_R};
        sl_forecast_point in_g = {.t = process->times[time], .band = STARLING_BAND_G};
        vector r = whitened_covariances(factor, curve, curve->count, in_r);
        vector g = whitened_covariances(factor, curve, curve->count, in_g);
        double r_variance = covariance(in_r, in_r) - dot(&r, &r);
        double g_variance = covariance(in_g, in_g) - dot(&g, &g);
        double shared = covariance(in_g, in_r) - dot(&g, &r);
        process->readings[time] =
            (process_reading){(float)(0.5 + dot(&r, &mags)), (float)sqrt(r_variance),
                              (float)(dot(&g, &mags) - dot(&r, &mags)),
                              (float)sqrt(r_variance + g_variance - 2 * shared)};
    }
}

/* Replaces `values`, which has room for the inputs and for the units. */
static void apply_layer(const void *layer, int inputs, int units, double least, double *values)
{
    const float *weights = layer;
    double sums[SL_FORECAST_WIDTH];
    for (int unit = 0; unit < units; unit++) {
        sums[unit] = weights[inputs * units + unit];
        for (int input = 0; input < inputs; input++)
            sums[unit] += values[input] * weights[input * units + unit];
    }
    for (int unit = 0; unit < units; unit++)
        values[unit] = sums[unit] < least ? least : sums[unit];
}

sl_forecast reference_forecast(const sl_forecast_curve *curve)
{
    sl_forecast forecast = {0};
    if (curve->count == 0)
        return forecast;
    forecast_process process;
    float inputs[SL_FORECAST_INPUTS];
    forecast_choose_times(&process, curve);
    solve_process(&process, curve);
    forecast_put_inputs(&process, curve, inputs);

    const sl_forecast_weights *weights = &sl_forecast_trained;
    float outputs[SL_FORECAST_OUTPUTS] = {0}, r_now = inputs[SL_FORECAST_INPUT_R_NOW];
    for (int m = 0; m < SL_FORECAST_MEMBERS; m++) {
        const sl_forecast_member *member = &weights->members[m];
        double values[SL_FORECAST_INPUTS + SL_FORECAST_WIDTH];
        for (int i = 0; i < SL_FORECAST_INPUTS; i++)
            values[i] = forecast_standardise(weights, i, inputs[i]);
        apply_layer(member->first, SL_FORECAST_INPUTS, SL_FORECAST_WIDTH, 0, values);
        for (int layer = 0; layer < SL_FORECAST_INNER_LAYERS; layer++)
            apply_layer(member->inner[layer], SL_FORECAST_WIDTH, SL_FORECAST_WIDTH, 0, values);
        apply_layer(member->last, SL_FORECAST_WIDTH, SL_FORECAST_OUTPUTS, -INFINITY, values);
        for (int i = 0; i < SL_FORECAST_OUTPUTS; i++)
            outputs[i] += (float)(values[i] / SL_FORECAST_MEMBERS);
    }
    forecast_report(curve, outputs, r_now, &forecast);
    return forecast;
}

static void check_values(const char *name, const float *got, const float *want, int count)
{
    for (int i = 0; i < count; i++)
        CHECK(close_to(got[i], want[i], 0, 0.002), "%s[%d] is %g, not %g", name, i, got[i],
              want[i]);
}

void check_forecast(const sl_forecast *got, const sl_forecast *want)
{
    assert_int_equal(got->present, want->present);
    if (!want->present)
        return;
    double days = 0.01 + 0.002 * (want->peak_jd[SL_P84] - want->peak_jd[SL_P16]);
    for (int q = 0; q < SL_QUANTILES; q++)
        CHECK(close_to(got->peak_jd[q], want->peak_jd[q], 0, days), "peak_jd[%d] is %.4f, not %.4f",
              q, got->peak_jd[q], want->peak_jd[q]);
    check_values("peak_mag", got->peak_mag, want->peak_mag, SL_QUANTILES);
    check_values("mag_3d", got->mag_3d, want->mag_3d, SL_QUANTILES);
    check_values("mag_7d", got->mag_7d, want->mag_7d, SL_QUANTILES);
    check_values("p_bright", &got->p_bright, &want->p_bright, 1);
    check_values("p_type", got->p_type, want->p_type, SL_FORECAST_TYPES);
}

sl_backend *open_forecaster(const sl_backend_kind *kind, int batch_size, starling_error *err)
{
    static const sl_model_set no_models;
    sl_backend_plan plan = {&no_models, SL_TASK_FORECAST, .batch_size = batch_size, .workers = 1};
    if (kind->count_devices && kind->count_devices(&(int){0}, err) != STARLING_OK)
        return NULL;
    sl_backend *backend;
    return kind->open(&plan, &backend, err) == STARLING_OK ? backend : NULL;
}

void forecast_slots(sl_backend *backend, const sl_batch *batch, int first, int count)
{
    starling_error err;
    sl_batch part = {.count = count,
                     .capacity = count,
                     .results = batch->results + first,
                     .forecast_curves = batch->forecast_curves + first};
    CHECK_OK(backend->submit(backend, 0, &part, &err));
    if (backend->wait)
        CHECK_OK(backend->wait(backend, 0, &part, &err));
}
