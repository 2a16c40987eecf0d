#include "archive/block.h"

#include <stdlib.h>

void sl_block_store_init(sl_block_store *store, size_t block_bytes)
{
    *store = (sl_block_store){.block_bytes = block_bytes};
    pthread_mutex_init(&store->lock, NULL);
}

void sl_block_store_free(sl_block_store *store)
{
    for (sl_block *block; (block = store->unused);) {
        store->unused = block->next;
        free(block);
    }
    pthread_mutex_destroy(&store->lock);
}

sl_block *sl_block_take(sl_block_store *store)
{
    pthread_mutex_lock(&store->lock);
    sl_block *block = store->unused;
    if (block)
        store->unused = block->next;
    pthread_mutex_unlock(&store->lock);
    if (!block && !(block = calloc(1, sizeof *block + store->block_bytes)))
        return NULL;
    *block = (sl_block){store, NULL, 1, (uint8_t *)(block + 1)};
    return block;
}

sl_block *sl_block_hold(sl_block *block)
{
    if (block)
        block->holders++;
    return block;
}

void sl_block_release(sl_block **block)
{
    sl_block *released = *block;
    *block = NULL;
    if (!released || --released->holders > 0)
        return;
    sl_block_store *store = released->store;
    pthread_mutex_lock(&store->lock);
    released->next = store->unused;
    store->unused = released;
    pthread_mutex_unlock(&store->lock);
}
