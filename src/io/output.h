/* The result file that `-o` names. */
#pragma once

#include "engine/engine.h"
#include "pipeline/sink.h"

/* Borrowed until the sink is closed. */
typedef struct {
    const char *path; /* its extension picks the format; "-" is JSON Lines on standard output */
    bool fits_only;   /* rows are light curves from tables, not alerts */
    const sl_engine_info *engine;
    const char *const *inputs; /* recorded in the file, and never overwritten */
    size_t input_count;
} sl_output_options;

starling_status sl_output_open(const sl_output_options *options, sl_sink **sink,
                               starling_error *err);

/* Calls `each` for every candid in a SQLite result file; a file that does not exist has none.
 * `each` returns false if memory runs out. */
starling_status sl_output_candids(const char *path, bool (*each)(void *context, int64_t candid),
                                  void *context, starling_error *err);
