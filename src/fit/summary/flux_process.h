/* The forecast's Gaussian process, on fluxes: they may be negative, and their errors are Gaussian
 * however faint they are. The prior has a mean of 0 and a variance of 1. */
#pragma once

#include "record/point.h"

enum { SL_PROCESS_POINTS = 64 };

/* A place in the process. `x` is a time, scaled so that the Matern-3/2 covariance of two is
 * (1 + |dx|) exp(-|dx|); `exp_x` spares the matrix its exponentials. */
typedef struct {
    double x, exp_x, exp_minus_x;
} sl_process_time;

typedef struct {
    sl_process_time time;
    double flux, variance;
    starling_band band;
} sl_process_point;

typedef struct {
    int count;
    sl_process_point points[SL_PROCESS_POINTS];
    double correlations[SL_BAND_COUNT][SL_BAND_COUNT];
    double factor[SL_PROCESS_POINTS][SL_PROCESS_POINTS]; /* Cholesky's, with an inverted diagonal */
    double whitened[SL_PROCESS_POINTS], weights[SL_PROCESS_POINTS];
    double roughness; /* the mean square of each point's surprise in sigmas */
} sl_flux_process;

/* One flux as the process has it. */
typedef struct {
    sl_process_time time;
    starling_band band;
    double flux;
    double explained[SL_PROCESS_POINTS];
} sl_process_reading;

bool sl_process_has_band(starling_band band);
sl_process_time sl_process_time_of(double x);

/* Call it once `count` and `points` are set. */
void sl_process_solve(sl_flux_process *process);

/* The mean alone, in every band that has a point. */
void sl_process_means(const sl_flux_process *process, sl_process_time time,
                      double fluxes[SL_BAND_COUNT]);

void sl_process_read(const sl_flux_process *process, sl_process_time time, starling_band band,
                     sl_process_reading *reading);
double sl_process_covariance(const sl_flux_process *process, const sl_process_reading *a,
                             const sl_process_reading *b);
