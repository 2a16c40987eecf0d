/* What the writers and readers of result files share. */
#pragma once

#include "record/fields.h"
#include "results/output.h"

typedef enum { SL_FORMAT_SQLITE, SL_FORMAT_CSV, SL_FORMAT_JSON_LINES } sl_format;

/* Whether text that starts a file is what starling writes in that format, for fits of
 * tables or for alerts. */
bool sl_starts_results(sl_format format, bool fits_only, const char *start);

/* Each takes over `schema`, also when it fails. */
starling_status sl_sqlite_sink_open(const sl_output_options *options, sl_schema *schema,
                                    sl_sink **sink, starling_error *err);
starling_status sl_line_sink_open(const sl_output_options *options, sl_format format,
                                  sl_schema *schema, sl_sink **sink, starling_error *err);

/* Names each row of a file of starling's that has only whole rows. */
starling_status sl_line_keys(const char *path, sl_format format, bool fits_only, sl_resumer resume,
                             starling_error *err);
