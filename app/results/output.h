/* The result file that `-o` names. */
#pragma once

#include "engine/engine.h"
#include "pipeline/sink.h"

/* Hears of each row that is there already, as the output is opened: an alert's by its candid, and a
 * fit's by its object. Returns false if memory runs out. */
typedef struct {
    bool (*skip)(void *context, int64_t candid, const char *object_id);
    void *context;
} sl_resumer;

/* Borrowed until the sink is closed. */
typedef struct {
    const char *path; /* its extension picks the format; "-" is JSON Lines on standard output */
    bool fits_only;   /* rows are light curves from tables, not alerts */
    bool append;      /* CSV and JSON Lines keep their earlier rows, as SQLite always does */
    const sl_engine_info *engine;
    const char *const *inputs; /* recorded in the file, and never overwritten */
    size_t input_count;
    sl_resumer resume;    /* optional: the run finishes what an earlier one began */
    sl_listener listener; /* hears where the rows are, if they replace no file after all */
} sl_output_options;

/* Refuses a file that is not starling's. A CSV or JSON Lines file that is being replaced stays as
 * it was until the sink has closed, neither abandoned nor with a fault. Until then the new rows are
 * in PATH.partial, which a resumed run goes on with. */
starling_status sl_output_open(const sl_output_options *options, sl_sink **sink,
                               starling_error *err);

/* STARLING_BAD_ARGUMENT if `path` is one of `inputs`, under any name. */
starling_status sl_output_spares_inputs(const char *path, const char *const *inputs, size_t count,
                                        starling_error *err);
