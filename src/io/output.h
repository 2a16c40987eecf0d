/* The result file that `-o` names. */
#pragma once

#include "engine/engine.h"
#include "pipeline/sink.h"

/* Borrowed until the sink is closed. */
typedef struct {
    const char *path; /* its extension picks the format; "-" is JSON Lines on standard output */
    bool fits_only;   /* rows are light curves from tables, not alerts */
    bool append;      /* CSV and JSON Lines keep their earlier rows, as SQLite always does */
    const sl_engine_info *engine;
    const char *const *inputs; /* recorded in the file, and never overwritten */
    size_t input_count;
} sl_output_options;

/* Refuses a file that is not starling's. A CSV or JSON Lines file that is being replaced stays as
 * it was until the sink has closed without a fault. */
starling_status sl_output_open(const sl_output_options *options, sl_sink **sink,
                               starling_error *err);

/* Calls `each` for every candid that an appending run would keep; a file that does not exist has
 * none. `each` returns false if memory runs out. */
starling_status sl_output_candids(const char *path, bool (*each)(void *context, int64_t candid),
                                  void *context, starling_error *err);

/* STARLING_BAD_ARGUMENT if `path` is one of `inputs`, under any name. */
starling_status sl_output_spares_inputs(const char *path, const char *const *inputs, size_t count,
                                        starling_error *err);
