/* How one alert came by its result, for a person to read. */
#pragma once

#include "engine/engine.h"

/* Appends the account of the first slot of `batch`, which `engine` has prepared and run. */
void sl_explanation_write(sl_buffer *out, const sl_engine_info *engine, const sl_batch *batch);
