/* The result file that `-o` names. */
#pragma once

#include "results/output_options.h"

/* Refuses a file that is not starling's. A CSV or JSON Lines file that is being replaced stays as
 * it was until the sink has closed, neither abandoned nor with a fault. Until then the new rows are
 * in PATH.partial, which a resumed run goes on with. */
starling_status sl_output_open(const sl_output_options *options, sl_sink **sink,
                               starling_error *err);

/* Whether its format cannot be added to, so that no row is durable before the sink has closed. */
bool sl_output_is_whole(const char *path);

/* The columns that it would have, for the caller to free. */
starling_status sl_output_schema(const sl_output_options *options, sl_schema **schema,
                                 starling_error *err);

/* STARLING_BAD_ARGUMENT if `path` is one of `inputs`, under any name. */
starling_status sl_output_spares_inputs(const char *path, const char *const *inputs, size_t count,
                                        starling_error *err);
