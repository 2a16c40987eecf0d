/* The fields of an engine's results. */
#pragma once

#include "engine/engine.h"
#include "record/fields.h"

/* The standard scores are fields even if the engine does not classify. */
starling_status sl_engine_schema(const sl_engine_info *engine, sl_row_kind kind, sl_schema **schema,
                                 starling_error *err);
