/* Which of a deployment's stored filters read a field that the worker will not write. */
#pragma once

#include "base/buffer.h"
#include "boom/dialect.h"

/* Appends such fields' names, joined by commas: those in `pipeline`, or all if that is NULL. */
void sl_name_unwritten_fields(const sl_config *config, const sl_dialect *dialect,
                              const char *pipeline, sl_buffer *names);

/* The listener hears a line for each of the survey's filters whose active version reads one. */
starling_status sl_filters_check(const sl_config *config, const sl_dialect *dialect,
                                 sl_mongo *database, sl_listener listener, starling_error *err);
