/* BOOM's flags and light-curve statistics. */
#pragma once

#include "record/properties.h"
#include "science/boom_rules.h"
#include "science/light_curve.h"

/* How the properties came about, in static text. */
typedef struct {
    /* The condition that set each flag; NULL if the flag is false. */
    const char *rock, *star, *near_brightstar, *stationary;
    /* Why a rate in `photstats` is null; NULL if it is not, or the band has no point. */
    const char *no_rising[SL_BOOM_BAND_COUNT], *no_fading[SL_BOOM_BAND_COUNT];
} sl_property_notes;

/* Sets those that follow from the light curves alone, and so are the same for every survey. */
void sl_curve_properties(const sl_alert *alert, const sl_light_curves *curves,
                         const sl_boom_rules *rules, sl_properties *properties,
                         sl_property_notes *notes);
