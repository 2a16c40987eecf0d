/* Results and an engine's description that are made up, for what writes and reads them. */
#pragma once

#include "base/random.h"
#include "engine/engine.h"
#include "record/fields.h"

/* Gives every column a random value, but for the share `null_share` of its floats. */
void random_result(const sl_schema *schema, sl_random *random, double null_share,
                   sl_result *result);

/* A CPU engine that runs no model. */
const sl_engine_info *engine_without_models(void);
