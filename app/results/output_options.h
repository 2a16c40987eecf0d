/* What each format's sink is told. */
#pragma once

#include "engine/engine.h"
#include "pipeline/sink.h"
#include "record/fields.h"

/* Hears of each row that is there already, as the output is opened: an alert's by its candid, and a
 * fit's by its object. Returns false if memory runs out. */
typedef struct {
    bool (*skip)(void *context, int64_t candid, const char *object_id);
    void *context;
} sl_resumer;

/* Borrowed until the sink is closed. */
typedef struct {
    const char *path; /* its extension picks the format; "-" is JSON Lines on standard output */
    sl_row_kind kind;
    bool append;        /* CSV and JSON Lines keep their earlier rows, as SQLite always does */
    bool repeatable;    /* the input can be read again, so a flush need not wait for the disk */
    const char *fields; /* column groups, as sl_schema_choose takes them */
    const sl_schema *schema;      /* optional: these columns, in place of `kind` and `fields` */
    const sl_engine_info *engine; /* NULL for rows from other result files: they replace any file */
    const char *const *inputs;    /* recorded in the file, and never overwritten */
    size_t input_count;
    const char *history;  /* optional; recorded too */
    bool public_only;     /* likewise */
    sl_resumer resume;    /* optional: the run finishes what an earlier one began */
    sl_listener listener; /* hears where the rows are, if they replace no file after all */
} sl_output_options;

/* Takes over `schema`, also when it fails. */
typedef starling_status sl_sink_opener(const sl_output_options *options, sl_schema *schema,
                                       sl_sink **sink, starling_error *err);
