/* BOOM's Valkey cache in front of S3. It is never a reason to fail. */
#pragma once

#include "boom/cutouts/cutouts.h"
#include "boom/valkey.h"

/* Set the first three members and leave the rest zero. For one thread at a time. */
typedef struct {
    sl_valkey valkey;
    int ttl_seconds;        /* 0: it is only read */
    sl_listener listener;   /* hears that it is down */
    int64_t rests_until_ns; /* 0 while it works */
    sl_buffer entry;
} sl_cutout_cache;

/* Those that are wanted, and that it has, become SL_CUTOUTS_CACHED. */
void sl_cutout_cache_read(sl_cutout_cache *cache, sl_cutouts *each, size_t count);

/* Stores those that are SL_CUTOUTS_FOUND, as BOOM's filter workers read them next. */
void sl_cutout_cache_fill(sl_cutout_cache *cache, const sl_cutouts *each, size_t count);

void sl_cutout_cache_close(sl_cutout_cache *cache);
