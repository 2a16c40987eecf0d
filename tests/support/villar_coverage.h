/* How often the Villar fit's 1-sigma intervals hold the truth. */
#pragma once

#include "support/villar_curves.h"

/* Each band's parameters, peak time and peak magnitude, then g-r. */
enum { COVERED_PER_BAND = SL_VILLAR_PARAMETERS + 2, COVERED_QUANTITIES = 2 * COVERED_PER_BAND + 1 };

extern const char *const covered_names[COVERED_QUANTITIES];

/* Fits `count` curves drawn from the prior, on the CPU, and gives each quantity's share. */
void measure_coverage(sampling how, starling_objective objective, int count,
                      double shares[COVERED_QUANTITIES]);
