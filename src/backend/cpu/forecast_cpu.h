/* The forecast on one core. */
#pragma once

#include "fit/forecast/network.h"

void sl_forecast_on_cpu(const sl_forecast_weights *weights, const sl_forecast_curve *curve,
                        sl_forecast *forecast);
