/* From an object's points to all that is fitted to them, for alerts and tables alike. */
#pragma once

#include "engine/engine.h"
#include "record/point.h"
#include "record/result.h"

/* `measured` holds points of any band, in time order, of which sl_point_is_measured is true.
 * Fills the inputs of the backends, and the parts of `result` that need none. False if memory
 * runs out. */
bool sl_fits_prepare(const sl_engine_info *engine, const sl_photometry *measured,
                     sl_villar_curve *curve, sl_forecast_curve *forecast_curve, sl_result *result);
