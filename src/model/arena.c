#include "model/arena.h"

#include <stdlib.h>

typedef struct arena_block {
    struct arena_block *next;
    max_align_t contents[];
} arena_block;

void *sl_arena_take(sl_arena *arena, size_t count, size_t item_size)
{
    size_t size;
    arena_block *block = NULL;
    if (!__builtin_mul_overflow(count, item_size, &size) &&
        !__builtin_add_overflow(size, sizeof *block, &size) && size <= arena->bytes_left)
        block = calloc(1, size);
    if (!block) {
        arena->exhausted = true;
        return NULL;
    }
    arena->bytes_left -= size;
    block->next = arena->blocks;
    arena->blocks = block;
    return block->contents;
}

void sl_arena_free(sl_arena *arena)
{
    for (arena_block *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    arena->blocks = NULL;
}
