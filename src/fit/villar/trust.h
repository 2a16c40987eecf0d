/* Which points may steer a fit of the likelihood. */
#pragma once

#include "fit/nights.h"

/* A point on its way to the fit. */
typedef struct {
    double jd;
    double flux, flux_err; /* microjansky */
    starling_band band;
    bool negative;  /* from a negative subtraction */
    bool confirmed; /* another night saw something of its size */
} sl_villar_sample;

/* Whether it is surely fainter than the template, which the model cannot be. */
bool sl_villar_is_negative(const sl_point *point);

bool sl_villar_is_confirmed(const sl_nights *nights, size_t point);

/* Whether samples in time order hold a stretch that is too bright to be noise. */
bool sl_villar_has_detection(const sl_villar_sample *samples, size_t count);

/* The brightest that is confirmed and well measured, as far as any is, or else one close to that in
 * time and flux. The last of equals. */
const sl_villar_sample *sl_villar_brightest_trusted(const sl_villar_sample *samples, size_t count);
