/* What the host adds to a Villar fit, once a backend has found it. */
#pragma once

#include "record/villar_fit.h"

/* Sets n_rejected, chi2_per_dof, peak_not_seen and breaks_limits, if the fit is present. */
void sl_villar_review(const sl_villar_curve *curve, sl_villar_fit *fit);
