/* What a person sees of a running pipeline. */
#pragma once

#include "pipeline/pipeline.h"

/* Runs a pipeline to its end, or to SIGINT or SIGTERM. A long run shows a progress bar if standard
 * error is a terminal. `stats` is set on failure too. */
starling_status sl_run_watched(const sl_pipeline_options *options, sl_pipeline_stats *stats,
                               starling_error *err);

/* Counts, reasons and the rate, on standard error. `destination` may be NULL. */
void sl_print_summary(const sl_pipeline_stats *stats, const sl_engine_info *engine,
                      const char *destination);
void sl_print_count(uint64_t count, const char *label); /* one more line of it */
