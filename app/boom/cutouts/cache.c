#include "boom/cutouts/cache.h"

#include "base/clock.h"
#include "boom/cutouts/encodings.h"

#include <inttypes.h>

/* Several times what a call to a hung server costs. */
#define REST_NS (30 * SL_SECOND)

/* hiredis moves its whole backlog after each partial write, so the backlog is kept short. */
enum { MAX_UNANSWERED_STORES = 16 };

static bool is_up(const sl_cutout_cache *cache) { return sl_now_ns() >= cache->rests_until_ns; }

static void rest(sl_cutout_cache *cache, const starling_error *cause)
{
    if (cache->rests_until_ns == 0)
        sl_tell(&cache->listener, "going on without the cutout cache: %s", cause->message);
    cache->rests_until_ns = sl_now_ns() + REST_NS;
}

static void add_key(sl_cutout_cache *cache, int64_t candid)
{
    char key[48];
    snprintf(key, sizeof key, "ztf:cutout:%" PRId64, candid);
    sl_valkey_text(&cache->valkey, key);
}

void sl_cutout_cache_read(sl_cutout_cache *cache, sl_cutouts *each, size_t count)
{
    size_t wanted = 0;
    for (size_t i = 0; i < count; i++)
        wanted += each[i].state == SL_CUTOUTS_WANTED;
    if (wanted == 0 || !is_up(cache))
        return;
    sl_valkey_text(&cache->valkey, "MGET");
    for (size_t i = 0; i < count; i++)
        if (each[i].state == SL_CUTOUTS_WANTED)
            add_key(cache, each[i].candid);
    redisReply *reply;
    starling_error cause;
    if (sl_valkey_call(&cache->valkey, REDIS_REPLY_ARRAY, &reply, &cause) != STARLING_OK) {
        rest(cache, &cause);
        return;
    }
    cache->rests_until_ns = 0;
    for (size_t i = 0, next = 0; i < count && next < reply->elements; i++) {
        const redisReply *entry =
            each[i].state == SL_CUTOUTS_WANTED ? reply->element[next++] : NULL;
        if (entry && entry->type == REDIS_REPLY_STRING &&
            sl_cutouts_unpack((sl_bytes){(const uint8_t *)entry->str, entry->len}, &each[i]))
            each[i].state = SL_CUTOUTS_CACHED;
    }
    freeReplyObject(reply);
}

static starling_status await_replies(sl_cutout_cache *cache, size_t due, starling_error *err)
{
    for (; due > 0; due--) {
        redisReply *reply;
        SL_TRY(sl_valkey_receive(&cache->valkey, REDIS_REPLY_STATUS, &reply, err));
        freeReplyObject(reply);
    }
    return STARLING_OK;
}

static starling_status store_all(sl_cutout_cache *cache, const sl_cutouts *each, size_t count,
                                 starling_error *err)
{
    size_t sent = 0;
    for (const sl_cutouts *cutouts = each; cutouts < each + count; cutouts++) {
        if (cutouts->state != SL_CUTOUTS_FOUND)
            continue;
        sl_buffer_clear(&cache->entry);
        sl_cutouts_pack(cutouts, &cache->entry);
        if (cache->entry.failed)
            continue;
        sl_valkey_text(&cache->valkey, "SETEX");
        add_key(cache, cutouts->candid);
        sl_valkey_number(&cache->valkey, cache->ttl_seconds);
        sl_valkey_bytes(&cache->valkey, sl_buffer_bytes(&cache->entry));
        SL_TRY(sl_valkey_send(&cache->valkey, err));
        if (++sent % MAX_UNANSWERED_STORES == 0)
            SL_TRY(await_replies(cache, MAX_UNANSWERED_STORES, err));
    }
    return await_replies(cache, sent % MAX_UNANSWERED_STORES, err);
}

void sl_cutout_cache_fill(sl_cutout_cache *cache, const sl_cutouts *each, size_t count)
{
    starling_error cause;
    if (cache->ttl_seconds > 0 && is_up(cache) &&
        store_all(cache, each, count, &cause) != STARLING_OK)
        rest(cache, &cause);
}

void sl_cutout_cache_close(sl_cutout_cache *cache)
{
    sl_valkey_close(&cache->valkey);
    sl_buffer_free(&cache->entry);
}
