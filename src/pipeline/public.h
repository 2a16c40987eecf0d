/* A gate that keeps the points of non-public programmes out of every value. */
#pragma once

#include <stdatomic.h>

#include "pipeline/pipeline.h"

/* It skips an alert that is itself not public, and counts that in `*withheld`. Put it after the
 * history's gate, which adds points. */
sl_gate sl_public_gate(atomic_size_t *withheld);
