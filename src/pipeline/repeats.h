/* A gate that lets each candid through once. */
#pragma once

#include "pipeline/pipeline.h"

/* An endless stream must not fill memory, so a candid is forgotten after at least this many more.
 */
enum { SL_REPEAT_WINDOW = 4000000 };

typedef struct sl_repeats sl_repeats;

sl_repeats *sl_repeats_new(void); /* NULL if memory runs out */
void sl_repeats_free(sl_repeats *repeats);
sl_gate sl_repeats_gate(sl_repeats *repeats);

/* Before the run: makes the gate skip this candid for good. False if memory runs out. */
bool sl_repeats_exclude(sl_repeats *repeats, int64_t candid);
