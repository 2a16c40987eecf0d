/* BOOM's flags and light-curve statistics. */
#pragma once

#include "record/properties.h"
#include "science/light_curve.h"

void sl_properties_compute(const sl_alert *alert, const sl_light_curves *curves,
                           sl_properties *properties);
