/* Each band's peak, and the straight lines that lead to it and away from it. */
#pragma once

#include "record/properties.h"

/* Points closer in time than this, in days, may be of a moving object and give no rate. */
#define SL_MIN_BASELINE 0.01

/* `curve` is in time order. For each band that has points, `no_rising` and `no_fading` receive why
 * that rate is null, in static text, or NULL. */
void sl_photstats_compute(const sl_photometry *curve, sl_photstats *stats,
                          const char *no_rising[SL_BOOM_BAND_COUNT],
                          const char *no_fading[SL_BOOM_BAND_COUNT]);
