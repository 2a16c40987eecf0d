/* The covariance of a Villar fit's parameters, which results do not hold. */
#pragma once

#include "fit/villar/prior.h"
#include "starling.h"

/* Of r's stored parameters and then g's, for a `curve` that has points. The roots of its diagonal
 * are the fit's errors, except that those of extra_sigma also allow for its bias. */
void sl_villar_covariance(const sl_villar_curve *curve, starling_objective objective,
                          const sl_villar_fit *fit,
                          double covariance[SL_VILLAR_DIMENSIONS][SL_VILLAR_DIMENSIONS]);
