/* What the writers and readers of result files share. */
#pragma once

#include "io/output.h"
#include "record/fields.h"

typedef enum { SL_FORMAT_SQLITE, SL_FORMAT_CSV, SL_FORMAT_JSON_LINES } sl_format;

/* Whether text that starts a file is what starling writes in that format. */
bool sl_starts_results(sl_format format, const char *start);

/* Each takes over `schema`, also when it fails. */
starling_status sl_sqlite_sink_open(const sl_output_options *options, sl_schema *schema,
                                    sl_sink **sink, starling_error *err);
starling_status sl_line_sink_open(const sl_output_options *options, sl_format format,
                                  sl_schema *schema, sl_sink **sink, starling_error *err);

typedef bool (*sl_each_candid)(void *context, int64_t candid);

starling_status sl_sqlite_candids(const char *path, sl_each_candid each, void *context,
                                  starling_error *err);
starling_status sl_line_candids(const char *path, sl_format format, sl_each_candid each,
                                void *context, starling_error *err);
