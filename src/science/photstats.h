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

typedef enum { SL_WINDOW_RECENT, SL_WINDOW_LAST_DAY } sl_window;

/* Adds the same for the 30 days, or the one day, up to the curve's last point in any band. */
void sl_photstats_add_window(const sl_photometry *curve, sl_window window, sl_photstats *stats);
