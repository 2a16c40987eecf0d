/* The pacer's trace: a CSV row for each batch that starts. */
#pragma once

#include "pipeline/pipeline.h"

typedef struct sl_trace sl_trace;

/* Replaces an earlier trace, and no other file. `path` is borrowed until the trace is closed. */
starling_status sl_trace_open(const char *path, sl_trace **trace, starling_error *err);
sl_tracer sl_trace_tracer(sl_trace *trace); /* for NULL, one that records nothing */

/* Keeps the trace, if there is one, of a run whose `status` is STARLING_OK. Returns the first
 * failure. */
starling_status sl_trace_close(sl_trace *trace, starling_status status, starling_error *err);
