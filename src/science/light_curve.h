/* Which of an object's points count for an alert. */
#pragma once

#include "record/alert.h"
#include "record/magnitude.h"

/* The points up to the alert's time, in time order; but for `known`, one per time and band.
 * Owned and reused from alert to alert; all zeros is empty. */
typedef struct {
    sl_photometry known;    /* all of them */
    sl_photometry own;      /* usable, of the alert's survey; feeds `stationary` and BTSbot */
    sl_photometry measured; /* every survey's fluxes and limits; feeds sl_fits_prepare */
    sl_photometry spare;    /* empty working memory, with room for all of `known` */
} sl_light_curves;

/* Numbers the nights at Palomar and at Rubin. */
static inline double sl_night_of(double jd) { return floor(jd - 0.25); }

/* False if memory runs out. */
bool sl_light_curves_build(sl_light_curves *curves, const sl_alert *alert, bool public_only);
void sl_light_curves_free(sl_light_curves *curves);

/* Why one of the alert's points is left out of the properties, in a few words; NULL if it is not.
 * `curves` were built from all programs. */
const char *sl_why_point_dropped(const sl_alert *alert, const sl_light_curves *curves,
                                 const sl_point *point);
