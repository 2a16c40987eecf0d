/* What --keep, --match and --where do to results on their way to an output. */
#pragma once

#include "pipeline/sink.h"
#include "select/expression.h"
#include "survey/kept.h"
#include "table/catalogue.h"

typedef struct {
    const char *const *keeps; /* lists of a candidate's fields */
    int keep_count;
    const char *const *matches; /* NAME=FILE[:ARCSEC] */
    int match_count;
    const char *where;  /* may be NULL */
    const char *output; /* no catalogue may be this file */
    sl_listener listener;
} sl_cut_options;

/* All zeros changes nothing. For one thread at a time. */
typedef struct {
    sl_kept kept;
    sl_matches matches;
    sl_expression *where;
    int given_count, added_count; /* of added columns: those that rows come with, and all */
    uint64_t passed;
} sl_cut;

/* Adds the new columns to `schema`, which is to be freed before the cut. Free the cut also if this
 * fails. */
starling_status sl_cut_open(sl_cut *cut, const sl_cut_options *options, sl_schema *schema,
                            starling_error *err);
void sl_cut_free(sl_cut *cut);

/* Points the result at `added`, which has room for `added_count` values, and fills that. `alert` is
 * needed only for kept fields. */
starling_status sl_cut_apply(sl_cut *cut, const sl_alert *alert, sl_result *result, sl_value *added,
                             bool *passes, starling_error *err);

/* Puts a sink in front of `*output` that hands on what passes, unless the cut changes nothing. */
starling_status sl_cut_sink_open(sl_cut *cut, sl_sink **output, starling_error *err);
