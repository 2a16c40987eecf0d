/* The Villar fit of one curve, on the calling thread. */
#pragma once

#include "fit/villar/prior.h"
#include "starling.h"

typedef enum { SL_VILLAR_SCALAR, SL_VILLAR_AVX2 } sl_villar_path;

sl_villar_path sl_villar_fastest_path(void);

/* A curve without points gives a fit that is not `present`. On one path, the same points always
 * give the same bits. */
void sl_villar_fit_curve(const sl_villar_curve *curve, starling_objective objective,
                         sl_villar_path path, sl_villar_fit *fit);

/* Writes the position of lowest cost, and returns that cost. Only where sl_cpu_has_avx2(). */
float sl_villar_search_avx2(const sl_villar_curve *curve, bool likelihood,
                            float position[SL_VILLAR_DIMENSIONS]);
