/* The Gaussian process through a curve's magnitudes, in time and wavelength. One source for a CPU
 * thread and for a GPU block, whose threads take a column of the matrix each.
 *
 * The covariance is Matern-3/2 in ln(t + 12 d), so that it stiffens as a supernova ages, times a
 * Gaussian in ln(wavelength). The weights were trained on these constants. */
#pragma once

#include "record/forecast.h"
#include "starling.h"

#include <math.h>

#ifdef __CUDACC__
#define FORECAST_INLINE static __device__ __forceinline__
#define FORECAST_SHARE_OUT(i, count) for (int i = threadIdx.x; i < (count); i += blockDim.x)
#define FORECAST_TABLE static __device__ const
#define FORECAST_SYNC() __syncthreads()
#define FORECAST_UNROLL
enum { FORECAST_STRIP = 1 };
#else
#define FORECAST_INLINE static inline
#define FORECAST_SHARE_OUT(i, count) for (int(i) = 0; (i) < (count); (i)++)
#define FORECAST_TABLE static const
#define FORECAST_SYNC() ((void)0)
#define FORECAST_UNROLL _Pragma("GCC unroll 32")
enum { FORECAST_STRIP = 16 }; /* columns that a thread takes at once, as vectors */
#endif

#define PROCESS_MEAN 0.5f      /* mag, below the brightest point */
#define PROCESS_VARIANCE 1.21f /* mag^2 */
#define PROCESS_LENGTH 0.9f    /* in ln(days) */
#define PROCESS_AGE 12.0f      /* days before the first detection, where the logarithm starts */
#define PROCESS_FLOOR 0.03f    /* mag, added to every error in quadrature */

/* The matrix has a column for each point, then for r and g at each time that is read, then one for
 * the magnitudes. */
enum {
    PROCESS_BANDS = 3, /* g, r and i, as starling_band numbers them */
    PROCESS_TIMES = 23,
    PROCESS_R_COLUMN = SL_FORECAST_MAX_POINTS,
    PROCESS_G_COLUMN = PROCESS_R_COLUMN + PROCESS_TIMES,
    PROCESS_MAG_COLUMN = PROCESS_G_COLUMN + PROCESS_TIMES,
    PROCESS_COLUMNS = 96
};

typedef struct {
    float r, r_sd;           /* less the brightest point's magnitude */
    float colour, colour_sd; /* g - r */
} process_reading;

typedef struct {
    float times[PROCESS_TIMES]; /* the caller's: days from the first detection, over -12 */
    process_reading readings[PROCESS_TIMES];
    float roughness; /* the mean square of each point's surprise in sigmas, given those before it */
    float x[PROCESS_COLUMNS], exp_x[PROCESS_COLUMNS], exp_minus_x[PROCESS_COLUMNS];
    float band_covariance[PROCESS_BANDS][PROCESS_COLUMNS];
    float rows[SL_FORECAST_MAX_POINTS][PROCESS_COLUMNS]; /* after Gaussian elimination */
    float inverse_pivots[SL_FORECAST_MAX_POINTS];
} forecast_process;

/* exp(-(ln(wavelength ratio) / 0.64)^2 / 2), with g at 472, r at 634 and i at 789 nm. */
FORECAST_INLINE float process_band_correlation(int a, int b)
{
    if (a == b)
        return 1;
    if (a != STARLING_BAND_I && b != STARLING_BAND_I)
        return 0.89917f;
    return a == STARLING_BAND_R || b == STARLING_BAND_R ? 0.94328f : 0.72453f;
}

FORECAST_INLINE void process_place_column(forecast_process *process, const sl_forecast_curve *curve,
                                          int column)
{
    float t = 0;
    int band = STARLING_BAND_R;
    if (column < curve->count) {
        t = curve->points[column].t;
        band = curve->points[column].band;
    } else if (column >= PROCESS_R_COLUMN && column < PROCESS_MAG_COLUMN) {
        t = process->times[(column - PROCESS_R_COLUMN) % PROCESS_TIMES];
        band = column < PROCESS_G_COLUMN ? STARLING_BAND_R : STARLING_BAND_G;
    }
    /* exp(-|a - b|) is then a product, so the matrix needs no exponentials. */
    float x = 1.7320508f / PROCESS_LENGTH * logf(1 + t / PROCESS_AGE);
    process->x[column] = x;
    process->exp_x[column] = expf(x);
    process->exp_minus_x[column] = 1 / process->exp_x[column];
    for (int other = 0; other < PROCESS_BANDS; other++)
        process->band_covariance[other][column] =
            PROCESS_VARIANCE * process_band_correlation(band, other);
}

/* Fills one strip of a row with covariances, and takes the rows above out of it. */
FORECAST_INLINE void process_eliminate(forecast_process *process, const sl_forecast_point *point,
                                       int row, int first)
{
    float strip[FORECAST_STRIP];
    for (int i = 0; i < FORECAST_STRIP; i++) {
        float later = process->exp_x[row] * process->exp_minus_x[first + i];
        float earlier = process->exp_minus_x[row] * process->exp_x[first + i];
        strip[i] = process->band_covariance[point->band][first + i] *
                   (1 + fabsf(process->x[row] - process->x[first + i])) * SL_MIN(later, earlier);
    }
    bool has_pivot = row >= first && row < first + FORECAST_STRIP;
    if (has_pivot)
        strip[row % FORECAST_STRIP] +=
            point->mag_err * point->mag_err + PROCESS_FLOOR * PROCESS_FLOOR;
    if (first / FORECAST_STRIP == PROCESS_MAG_COLUMN / FORECAST_STRIP)
        strip[PROCESS_MAG_COLUMN % FORECAST_STRIP] = point->mag - PROCESS_MEAN;

    float taken[FORECAST_STRIP] = {0};
    for (int above = 0; above < row; above++) {
        float factor = process->rows[above][row] * process->inverse_pivots[above];
        FORECAST_UNROLL
        for (int i = 0; i < FORECAST_STRIP; i++)
            taken[i] += factor * process->rows[above][first + i];
    }
    for (int i = 0; i < FORECAST_STRIP; i++)
        process->rows[row][first + i] = strip[i] - taken[i];
    if (has_pivot)
        process->inverse_pivots[row] = 1 / process->rows[row][row];
}

FORECAST_INLINE process_reading process_read(const forecast_process *process, int count, int time)
{
    float r = PROCESS_MEAN;
    float colour = 0;
    float r_variance = PROCESS_VARIANCE;
    float colour_variance =
        2 * PROCESS_VARIANCE * (1 - process_band_correlation(STARLING_BAND_G, STARLING_BAND_R));
    for (int row = 0; row < count; row++) {
        const float *cells = process->rows[row];
        float of_r = cells[PROCESS_R_COLUMN + time];
        float of_colour = cells[PROCESS_G_COLUMN + time] - of_r;
        float weight = process->inverse_pivots[row];
        r += weight * of_r * cells[PROCESS_MAG_COLUMN];
        colour += weight * of_colour * cells[PROCESS_MAG_COLUMN];
        r_variance -= weight * of_r * of_r;
        colour_variance -= weight * of_colour * of_colour;
    }
    process_reading reading = {r, sqrtf(SL_MAX(r_variance, 0.0f)), colour,
                               sqrtf(SL_MAX(colour_variance, 0.0f))};
    return reading;
}

FORECAST_INLINE float process_roughness(const forecast_process *process, int count)
{
    float sum = 0;
    for (int row = 0; row < count; row++) {
        float surprise = process->rows[row][PROCESS_MAG_COLUMN];
        sum += surprise * surprise * process->inverse_pivots[row];
    }
    return sum / (float)count;
}

/* Sets process->readings at process->times, and process->roughness. */
FORECAST_INLINE void process_solve(forecast_process *process, const sl_forecast_curve *curve)
{
    FORECAST_SHARE_OUT (column, PROCESS_COLUMNS)
        process_place_column(process, curve, column);
    FORECAST_SYNC();
    for (int row = 0; row < curve->count; row++) {
        FORECAST_SHARE_OUT (strip, PROCESS_COLUMNS / FORECAST_STRIP) {
            int first = strip * FORECAST_STRIP;
            if (first + FORECAST_STRIP > row && (first < curve->count || first >= PROCESS_R_COLUMN))
                process_eliminate(process, &curve->points[row], row, first);
        }
        FORECAST_SYNC();
    }
    FORECAST_SHARE_OUT (time, PROCESS_TIMES)
        process->readings[time] = process_read(process, curve->count, time);
    FORECAST_SHARE_OUT (once, 1)
        process->roughness = process_roughness(process, curve->count);
    FORECAST_SYNC();
}
