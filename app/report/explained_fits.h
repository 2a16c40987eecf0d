/* The parts of `starling explain` on what is fitted to the light curve. */
#pragma once

#include "record/result.h"

void sl_explain_fit(sl_buffer *out, const sl_villar_fit *fit, starling_objective objective);
void sl_explain_forecast(sl_buffer *out, const sl_result *result);
