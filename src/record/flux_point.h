/* A measurement as the fits take it. */
#pragma once

#include "record/alert.h"

typedef struct {
    double jd;
    double flux, flux_err; /* microjansky */
    starling_band band;
    bool negative; /* from a negative subtraction */
} sl_flux_point;

sl_flux_point sl_flux_point_from_mag(double jd, starling_band band, double mag, double mag_err,
                                     bool negative);
