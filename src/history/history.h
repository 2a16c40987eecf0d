/* Remembers each object's photometry from packet to packet, and from run to run. */
#pragma once

#include "pipeline/pipeline.h"

/* `gate` merges an alert's points into its object's history, and gives the alert all that is known
 * up to its own time, of its object and of a counterpart in another survey. `sink` makes the points
 * durable: put it before the other sinks, so that no result is stored ahead of its points. Closing
 * the sink frees both. An alert whose object's row is unusable keeps its own points and gets a
 * `history_fault`, which `listener` hears of. */
starling_status sl_history_open(const char *path, sl_listener listener, sl_gate *gate,
                                sl_sink **sink, starling_error *err);

/* The same, but the gate remembers nothing. The file must exist, and is not changed. */
starling_status sl_history_open_to_read(const char *path, sl_listener listener, sl_gate *gate,
                                        sl_sink **sink, starling_error *err);
