/* Light curves for the Villar fit, real and simulated, and batches that hold them. */
#pragma once

#include "backend/backend.h"
#include "fit/villar/prior.h"
#include "table/curve_set.h"

#define SIMULATED_EPOCH_JD 2460000.5

/* Each band is seen once, at a random moment, in each of `visits` equal spans. */
typedef struct {
    double first_phase, last_phase; /* days from SIMULATED_EPOCH_JD */
    int visits;
    double error; /* in units of the peak */
} sampling;

/* Appends points of the model, scattered by their errors and by extra_sigma. */
void observe_model(sl_random *random, const sl_villar_fit *truth, sampling how,
                   sl_named_curve *curve);

/* Parameters from the prior, for a peak near 500 microjansky, with peak_flux and reference_jd. */
sl_villar_fit draw_truth(sl_random *random);

/* A batch with only curves and results. */
sl_batch empty_curve_batch(int capacity);
void free_curve_batch(sl_batch *batch);

/* Prepares a copy of the points into the next slot. Returns whether they can be fitted. */
bool add_curve(sl_batch *batch, const sl_named_curve *curve);

/* Adds a curve drawn from the prior, and returns its truth. */
sl_villar_fit add_simulated_curve(sl_batch *batch, sl_random *random, sampling how);

/* Adds a curve of the greatest length that preparation leaves, give or take a few points. */
void add_longest_curve(sl_batch *batch, sl_random *random);

/* Curves of 6 to 300 points, 40 on average, like real ones. */
sl_batch simulated_curves(int count, uint64_t seed);

/* Fittable curves of noise, with fluxes and errors over hundreds of orders of magnitude. */
sl_batch extreme_curves(int count);

/* False where there is no real data. */
bool read_real_curves(sl_curve_set *set);

/* The fittable real curves and their lowest known costs, which the caller frees, or no slots. */
sl_batch real_curves(starling_objective objective, double **best_costs);

/* On the CPU if `device` is negative. NULL, with the cause in `err`, if it cannot be opened. */
sl_backend *open_fitter(int device, starling_objective objective, int batch_size,
                        starling_error *err);

/* Fits `count` slots from `first` on, as one batch. */
void fit_slots(sl_backend *backend, const sl_batch *batch, int first, int count);

/* Fails the test unless the device's fits of the real curves are sound and as good as promised. */
void check_real_curves(int device);
