/* Large buffers that several threads hold in turn, and that are kept for use again. */
#pragma once

#include "base/base.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct sl_block sl_block;

/* Blocks of one size. */
typedef struct {
    size_t block_bytes;
    pthread_mutex_t lock;
    sl_block *unused; /* the last released comes first, as a cache may still have it */
} sl_block_store;

struct sl_block {
    sl_block_store *store;
    sl_block *next;
    atomic_int holders;
    uint8_t *data; /* zeros at first; only the pages that are written take memory */
};

void sl_block_store_init(sl_block_store *store, size_t block_bytes);
void sl_block_store_free(sl_block_store *store); /* every block has been released */

sl_block *sl_block_take(sl_block_store *store); /* NULL if memory runs out */
sl_block *sl_block_hold(sl_block *block);       /* one more holder; accepts NULL */
void sl_block_release(sl_block **block);        /* leaves NULL, which it accepts */
