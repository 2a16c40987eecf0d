/* How much each band's forced fluxes vary, by the indices of Sokolovsky et al. 2017, MNRAS 464,
 * 274.
 */
#pragma once

#include "record/properties.h"
#include "science/light_curve.h"

/* Sets the bands that have three or more forced points of that survey, of any S/N. */
void sl_variability_compute(const sl_light_curves *curves, sl_survey_id survey,
                            sl_variability *variability);
