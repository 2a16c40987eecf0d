/* Cutouts from S3, behind BOOM's Valkey cache. The cache is never a reason to fail. */
#include "base/clock.h"
#include "boom/cutouts/encodings.h"
#include "boom/cutouts/s3.h"
#include "boom/valkey.h"

#include <inttypes.h>

#define CACHE_REST_NS (10 * SL_SECOND)
#define REFUSAL_PAUSE_NS (100 * SL_MS)

/* An object is given up after this many refusals, and only while the bucket serves others. */
enum { ATTEMPTS = 4 };

/* Until the bucket has given an object, only this many are given up on the strength of its saying
 * that another does not exist: it says that even while it can decrypt none. */
enum { MAX_GIVEN_UP_BLIND = 3 };

typedef struct {
    sl_cutout_store store;
    sl_s3_cutouts_options options;
    sl_s3 *s3;
    int64_t known_good; /* the last candid that S3 gave; 0 before the first */
    size_t given_up;
    int64_t busy_candid, busy_since_ns; /* the first that held up the last fetches; 0 if none did */
    int64_t outwaited_candid;           /* the last for which patience ran out */
    sl_valkey cache;
    int64_t cache_rests_until_ns; /* 0 while it works */
    sl_buffer entry;
} s3_cutouts;

typedef struct {
    sl_cutouts *cutouts; /* NULL once S3 has answered for good */
    bool busy;
    char cause[SL_S3_CAUSE_SIZE]; /* of the last refusal */
} miss;

/* The alerts that the cache did not have, and S3 has not yet answered for. */
typedef struct {
    s3_cutouts *self;
    int64_t *candids;
    miss *each;
    size_t count;
    size_t stored; /* SETEX commands whose replies are due */
    bool out_of_memory;
} misses;

static bool cache_is_up(const s3_cutouts *self)
{
    return sl_now_ns() >= self->cache_rests_until_ns;
}

static void rest_cache(s3_cutouts *self, const starling_error *cause)
{
    if (self->cache_rests_until_ns == 0)
        sl_tell(&self->options.listener, "going on without the cutout cache: %s", cause->message);
    self->cache_rests_until_ns = sl_now_ns() + CACHE_REST_NS;
}

static void add_key(sl_valkey *cache, int64_t candid)
{
    char key[48];
    snprintf(key, sizeof key, "ztf:cutout:%" PRId64, candid);
    sl_valkey_text(cache, key);
}

/* NULL if the cache is down. */
static redisReply *ask_cache(s3_cutouts *self, const int64_t *candids, size_t count)
{
    if (!cache_is_up(self))
        return NULL;
    sl_valkey_text(&self->cache, "MGET");
    for (size_t i = 0; i < count; i++)
        add_key(&self->cache, candids[i]);
    redisReply *reply = NULL;
    starling_error cause;
    if (sl_valkey_call(&self->cache, REDIS_REPLY_ARRAY, &reply, &cause) == STARLING_OK)
        self->cache_rests_until_ns = 0;
    else
        rest_cache(self, &cause);
    return reply;
}

static void read_cache(misses *missed, const int64_t *candids, size_t count, sl_cutouts *cutouts)
{
    redisReply *reply = ask_cache(missed->self, candids, count);
    for (size_t i = 0; i < count; i++) {
        const redisReply *entry = reply && i < reply->elements ? reply->element[i] : NULL;
        if (entry && entry->type == REDIS_REPLY_STRING &&
            sl_cutouts_unpack((sl_bytes){(const uint8_t *)entry->str, entry->len}, &cutouts[i]))
            continue;
        missed->candids[missed->count] = candids[i];
        missed->each[missed->count++].cutouts = &cutouts[i];
    }
    freeReplyObject(reply);
}

/* BOOM's filter workers read these next. */
static void fill_cache(misses *missed, int64_t candid, const sl_cutouts *cutouts)
{
    s3_cutouts *self = missed->self;
    int ttl_seconds = self->options.config->cache_ttl_seconds;
    if (self->options.read_only || ttl_seconds == 0 || !cache_is_up(self))
        return;
    sl_buffer_clear(&self->entry);
    sl_cutouts_pack(cutouts, &self->entry);
    if (self->entry.failed)
        return;
    sl_valkey_text(&self->cache, "SETEX");
    add_key(&self->cache, candid);
    sl_valkey_number(&self->cache, ttl_seconds);
    sl_valkey_bytes(&self->cache, sl_buffer_bytes(&self->entry));
    starling_error cause;
    if (sl_valkey_send(&self->cache, &cause) == STARLING_OK)
        missed->stored++;
    else
        rest_cache(self, &cause);
}

static void await_cache(misses *missed)
{
    s3_cutouts *self = missed->self;
    for (; missed->stored > 0 && self->cache.context; missed->stored--) {
        redisReply *reply = NULL;
        starling_error cause;
        if (sl_valkey_receive(&self->cache, REDIS_REPLY_STATUS, &reply, &cause) != STARLING_OK)
            rest_cache(self, &cause);
        freeReplyObject(reply);
    }
    missed->stored = 0;
}

/* hiredis moves its whole backlog after each partial write, so the backlog is kept short. */
enum { MAX_UNANSWERED_STORES = 16 };

static void tell_unusable(const s3_cutouts *self, int64_t candid, const char *cause)
{
    sl_tell(&self->options.listener, "candid %" PRId64 ": cannot use its S3 object: %s", candid,
            cause);
}

static void take_object(misses *missed, int64_t candid, sl_bytes body, sl_cutouts *cutouts)
{
    missed->self->known_good = candid;
    starling_error damage;
    starling_status status = sl_cutouts_from_json(body, candid, cutouts, &damage);
    missed->out_of_memory |= status == STARLING_NO_MEMORY;
    if (status == STARLING_OK)
        fill_cache(missed, candid, cutouts);
    else
        tell_unusable(missed->self, candid, damage.message);
    if (missed->stored >= MAX_UNANSWERED_STORES)
        await_cache(missed);
}

static void answered(void *context, const sl_s3_answer *answer)
{
    misses *missed = context;
    int64_t candid = missed->candids[answer->index];
    miss *one = &missed->each[answer->index];
    one->busy = answer->outcome == SL_S3_BUSY;
    if (one->busy || answer->outcome == SL_S3_REFUSED) {
        snprintf(one->cause, sizeof one->cause, "%s", answer->cause);
        return;
    }
    if (answer->outcome == SL_S3_FOUND)
        take_object(missed, candid, answer->body, one->cutouts);
    else if (answer->outcome == SL_S3_TOO_LARGE)
        tell_unusable(missed->self, candid, answer->cause);
    one->cutouts = NULL;
}

static void drop_answered(misses *missed)
{
    size_t kept = 0;
    for (size_t i = 0; i < missed->count; i++) {
        if (!missed->each[i].cutouts)
            continue;
        missed->candids[kept] = missed->candids[i];
        missed->each[kept++] = missed->each[i];
    }
    missed->count = kept;
}

/* The object whose refusal means that the whole bucket is out of service. */
static int64_t witness(const misses *missed)
{
    const s3_cutouts *self = missed->self;
    bool suspect = !self->known_good && self->given_up + missed->count > MAX_GIVEN_UP_BLIND;
    return suspect ? missed->candids[0] : self->known_good;
}

/* Leaves in `missed` the objects that were refused each time, while the bucket was in service. */
static starling_status ask_s3(misses *missed, starling_error *err)
{
    s3_cutouts *self = missed->self;
    for (int attempt = 0; attempt < ATTEMPTS && missed->count > 0; attempt++) {
        sl_sleep_ns(attempt * REFUSAL_PAUSE_NS);
        SL_TRY(sl_s3_get(self->s3, missed->candids, missed->count, answered, missed, err));
        drop_answered(missed);
        if (missed->out_of_memory)
            return sl_out_of_memory(err);
        if (missed->count > 0)
            SL_TRY(sl_s3_probe(self->s3, witness(missed), err));
    }
    return STARLING_OK;
}

/* A busy store refuses at random. So that is an outage, until one object has been refused in every
 * fetch for as long as patience lasts. The wait may cost the claim its lease, so it is not made
 * again when the same alert comes back. */
static starling_status wait_out_busy(misses *missed, int64_t since_ns, starling_error *err)
{
    s3_cutouts *self = missed->self;
    size_t first = 0;
    while (first < missed->count && !missed->each[first].busy)
        first++;
    if (first == missed->count || missed->candids[first] == self->outwaited_candid)
        return STARLING_OK;
    if (!since_ns || missed->candids[first] != self->busy_candid)
        since_ns = sl_now_ns();
    if (sl_now_ns() - since_ns >= self->options.patience_ns) {
        self->outwaited_candid = missed->candids[first];
        return STARLING_OK;
    }
    self->busy_candid = missed->candids[first];
    self->busy_since_ns = since_ns;
    return sl_fail(err, STARLING_IO_ERROR, "S3 bucket %s: candid %" PRId64 ": %s",
                   self->options.config->bucket_name, self->busy_candid, missed->each[first].cause);
}

static starling_status read_s3(misses *missed, starling_error *err)
{
    s3_cutouts *self = missed->self;
    int64_t busy_since_ns = self->busy_since_ns;
    self->busy_since_ns = 0;
    SL_TRY(ask_s3(missed, err));
    SL_TRY(wait_out_busy(missed, busy_since_ns, err));
    self->given_up += missed->count;
    for (size_t i = 0; i < missed->count; i++)
        tell_unusable(self, missed->candids[i], missed->each[i].cause);
    return STARLING_OK;
}

static starling_status fetch(sl_cutout_store *store, const int64_t *candids, size_t count,
                             sl_cutouts *cutouts, starling_error *err)
{
    if (count == 0)
        return STARLING_OK;
    misses missed = {
        .self = (s3_cutouts *)store,
        .candids = calloc(count, sizeof *missed.candids),
        .each = calloc(count, sizeof *missed.each),
    };
    starling_status status;
    if (missed.candids && missed.each) {
        read_cache(&missed, candids, count, cutouts);
        status = read_s3(&missed, err);
        await_cache(&missed);
    } else {
        status = sl_out_of_memory(err);
    }
    free(missed.candids);
    free(missed.each);
    return status;
}

static void close_store(sl_cutout_store *store)
{
    s3_cutouts *self = (s3_cutouts *)store;
    sl_s3_free(self->s3);
    sl_valkey_close(&self->cache);
    sl_buffer_free(&self->entry);
    free(self);
}

sl_cutout_store *sl_s3_cutouts_new(sl_s3_cutouts_options options)
{
    s3_cutouts *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    *self = (s3_cutouts){
        .store = {fetch, close_store},
        .options = options,
        .s3 = sl_s3_new(options.config),
        .cache.address = &options.config->cache,
    };
    if (self->s3)
        return &self->store;
    free(self);
    return NULL;
}
