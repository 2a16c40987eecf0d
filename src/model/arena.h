/* Memory with a ceiling, freed all at once. */
#pragma once

#include "base/base.h"

/* Start with only `bytes_left` set. */
typedef struct {
    void *blocks;
    size_t bytes_left;
    bool exhausted;
} sl_arena;

void *sl_arena_take(sl_arena *arena, size_t count, size_t item_size); /* zeros, or NULL */
void sl_arena_free(sl_arena *arena);
