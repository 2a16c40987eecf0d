#include "science/variability.h"

#include "science/median.h"

enum { FEWEST_POINTS = 3 };
#define NANOJANSKY_PER_MICROJANSKY 1e3

typedef struct {
    double jd, flux, flux_err;
} sample;

/* The band's forced points, one for each time. */
static size_t gather(const sl_photometry *known, sl_survey_id survey, int band, sample *samples)
{
    size_t count = 0;
    for (size_t i = 0; i < known->count; i++) {
        const sl_point *point = &known->points[i];
        if (point->band == band && point->survey == survey && point->kind == SL_KIND_FORCED &&
            sl_point_is_measured(point) && (count == 0 || point->jd > samples[count - 1].jd))
            samples[count++] =
                (sample){point->jd, point->given_flux != 0 ? point->given_flux : point->flux,
                         point->flux_err};
    }
    return count;
}

static double square(double x) { return x * x; }

/* `fluxes` has room for a number for each sample. */
static sl_band_variability measure(const sample *samples, size_t count, double *fluxes)
{
    double sum_w = 0, sum_wf = 0;
    for (size_t i = 0; i < count; i++) {
        fluxes[i] = samples[i].flux;
        sum_w += 1 / square(samples[i].flux_err);
        sum_wf += samples[i].flux / square(samples[i].flux_err);
    }

    double n = (double)count, mean = sum_wf / sum_w;
    double sum_abs = 0, sum_z2 = 0, sum_z3 = 0, sum_u = 0, sum_steps = 0, stetson_j = 0;
    double previous_z = 0;
    for (size_t i = 0; i < count; i++) {
        double z = (samples[i].flux - mean) / samples[i].flux_err;
        sum_abs += fabs(z);
        sum_z2 += z * z;
        sum_z3 += z * z * z;
        if (i > 0) {
            double u = 1 / square(samples[i].jd - samples[i - 1].jd);
            double pair = z * previous_z * n / (n - 1);
            sum_u += u;
            sum_steps += u * square(samples[i].flux - samples[i - 1].flux);
            stetson_j += copysign(sqrt(fabs(pair)), pair);
        }
        previous_z = z;
    }
    sl_band_variability out = {
        .n = (int32_t)count,
        .chi2red = (float)(sum_z2 / (n - 1)),
        .inv_vonneumannratio = (float)(sum_z2 / sum_w * sum_u / sum_steps),
        .stetson_j = (float)stetson_j,
        .stetson_k = (float)(sum_abs / sqrt(n * sum_z2)),
        .skew = (float)(sum_z3 * n / ((n - 1) * (n - 2))),
        .median_abs_dev = (float)(NANOJANSKY_PER_MICROJANSKY * sl_median_deviation(fluxes, count)),
    };
    out.present = isfinite(out.chi2red) && isfinite(out.inv_vonneumannratio) &&
                  isfinite(out.stetson_j) && isfinite(out.stetson_k) && isfinite(out.skew) &&
                  isfinite(out.median_abs_dev);
    return out;
}

_Static_assert(sizeof(sample) + sizeof(double) <= sizeof(sl_point), "both fit in the spare memory");

void sl_variability_compute(const sl_light_curves *curves, sl_survey_id survey,
                            sl_variability *variability)
{
    sample *samples = (void *)curves->spare.points;
    for (int band = 0; band < SL_BOOM_BAND_COUNT; band++) {
        size_t count = gather(&curves->known, survey, band, samples);
        if (count >= FEWEST_POINTS)
            variability->bands[band] = measure(samples, count, (void *)(samples + count));
    }
}
