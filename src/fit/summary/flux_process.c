#include "fit/summary/flux_process.h"

#include <string.h>

static const double WAVELENGTH_LENGTH = 0.64; /* in its logarithm */

/* nm. The first three are ZTF's, which are near enough to Rubin's. */
static const double wavelengths[SL_BAND_COUNT] = {[STARLING_BAND_G] = 472, [STARLING_BAND_R] = 634,
                                                  [STARLING_BAND_I] = 789, [STARLING_BAND_U] = 368,
                                                  [STARLING_BAND_Z] = 869, [STARLING_BAND_Y] = 971,
                                                  [STARLING_BAND_C] = 533, [STARLING_BAND_O] = 679};

bool sl_process_has_band(starling_band band) { return wavelengths[band] > 0; }

sl_process_time sl_process_time_of(double x)
{
    double power = exp(x);
    return (sl_process_time){x, power, 1 / power};
}

static double in_time(const sl_process_time *a, const sl_process_time *b)
{
    return (1 + fabs(a->x - b->x)) * SL_MIN(a->exp_x * b->exp_minus_x, b->exp_x * a->exp_minus_x);
}

/* Four sums, so that the compiler can use vectors. */
static double dot(const double *a, const double *b, int count)
{
    double sums[4] = {0};
    int i = 0;
    for (; i + 4 <= count; i += 4)
        for (int lane = 0; lane < 4; lane++)
            sums[lane] += a[i + lane] * b[i + lane];
    for (; i < count; i++)
        sums[0] += a[i] * b[i];
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

/* The covariances of a place with the first `count` points, times the factor's inverse. */
static void explain(const sl_flux_process *process, const sl_process_time *time, starling_band band,
                    int count, double *explained)
{
    for (int i = 0; i < count; i++) {
        const sl_process_point *point = &process->points[i];
        double prior = in_time(time, &point->time) * process->correlations[band][point->band];
        explained[i] = (prior - dot(process->factor[i], explained, i)) * process->factor[i][i];
    }
}

/* Of a band's variance: spectral lines and calibration, which no other band predicts. */
static const double OWN_SHARE = 0.05;

static void correlate_bands(sl_flux_process *process)
{
    unsigned used = 0;
    for (int i = 0; i < process->count; i++)
        used |= 1u << process->points[i].band;
    memset(process->correlations, 0, sizeof process->correlations);
    for (int a = 0; a < SL_BAND_COUNT; a++)
        for (int b = 0; used >> a & 1 && b <= a; b++) {
            if (!(used >> b & 1))
                continue;
            double apart = log(wavelengths[a] / wavelengths[b]) / WAVELENGTH_LENGTH;
            process->correlations[a][b] = process->correlations[b][a] =
                a == b ? 1 : (1 - OWN_SHARE) * exp(-apart * apart / 2);
        }
}

void sl_process_solve(sl_flux_process *process)
{
    int count = process->count;
    correlate_bands(process);
    for (int i = 0; i < count; i++) {
        const sl_process_point *point = &process->points[i];
        double *row = process->factor[i];
        explain(process, &point->time, point->band, i, row);
        row[i] = 1 / sqrt(1 + point->variance - dot(row, row, i));
        process->whitened[i] = (point->flux - dot(row, process->whitened, i)) * row[i];
    }
    process->roughness = dot(process->whitened, process->whitened, count) / count;
    memcpy(process->weights, process->whitened, (size_t)count * sizeof(double));
    for (int i = count - 1; i >= 0; i--) {
        /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): count is at most SL_PROCESS_POINTS */
        double weight = process->weights[i] *= process->factor[i][i];
        for (int above = 0; above < i; above++)
            process->weights[above] -= process->factor[i][above] * weight;
    }
}

void sl_process_means(const sl_flux_process *process, sl_process_time time,
                      double fluxes[SL_BAND_COUNT])
{
    double sums[SL_BAND_COUNT] = {0};
    for (int i = 0; i < process->count; i++)
        sums[process->points[i].band] +=
            process->weights[i] * in_time(&time, &process->points[i].time);
    for (int band = 0; band < SL_BAND_COUNT; band++)
        fluxes[band] = process->correlations[band][band] > 0
                           ? dot(process->correlations[band], sums, SL_BAND_COUNT)
                           : 0;
}

void sl_process_read(const sl_flux_process *process, sl_process_time time, starling_band band,
                     sl_process_reading *reading)
{
    reading->time = time;
    reading->band = band;
    explain(process, &time, band, process->count, reading->explained);
    reading->flux = dot(reading->explained, process->whitened, process->count);
}

double sl_process_covariance(const sl_flux_process *process, const sl_process_reading *a,
                             const sl_process_reading *b)
{
    return in_time(&a->time, &b->time) * process->correlations[a->band][b->band] -
           dot(a->explained, b->explained, process->count);
}
