/* The host's share of an alert: stamps, properties, features and the points to fit. */
#pragma once

#include "engine/engine.h"

/* Working memory, for one thread at a time. */
typedef struct sl_preparer sl_preparer;

sl_preparer *sl_preparer_new(const sl_engine *engine); /* NULL if memory runs out */
void sl_preparer_free(sl_preparer *preparer);

/* From now on it decodes stamps itself, even if a backend could. */
void sl_preparer_decode_stamps(sl_preparer *preparer);

/* Fills one slot from batch->alerts[slot]. Fails only if memory runs out: what is wrong with the
 * alert goes into its reasons. */
starling_status sl_prepare(sl_preparer *preparer, sl_batch *batch, int slot, starling_error *err);
