#include "boom/queue/claims.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

/* A worker that a server has held up for this many leases lets its lists go: the fault may be this
 * machine's alone. */
enum { PATIENCE_IN_LEASES = 3, RENEWALS_PER_LEASE = 10 };

/* A kill looks like a crash from outside, and 50 kills in half a minute can meet one sound alert
 * seven times. So it takes many to condemn an alert. */
enum { MOST_ATTEMPTS = 20 };

struct sl_claims {
    sl_outages *outages;
    char worker_id[128];
    pthread_t keeper;

    pthread_mutex_t lock; /* over the members below, and held through each call to Valkey */
    pthread_cond_t wake;
    bool closing, failed;
    sl_lists lists;
    sl_claim *held;
    uint64_t next_number;

    pthread_mutex_t counts_lock;
    sl_claim_counts counts;
};

static void tally(sl_claims *claims, uint64_t *counter, uint64_t more)
{
    pthread_mutex_lock(&claims->counts_lock);
    *counter += more;
    pthread_mutex_unlock(&claims->counts_lock);
}

static size_t count_lines(const sl_buffer *text)
{
    size_t lines = 0;
    for (size_t i = 0; i < text->size; i++)
        lines += text->data[i] == '\n';
    return lines;
}

static void record_settlement(sl_claims *claims, const sl_claim *claim, bool held)
{
    const sl_settlement *settlement = &claim->settlement;
    const sl_listener *listener = &claims->outages->listener;
    if (!held) {
        tally(claims, &claims->counts.lost, claim->count);
        sl_tell(listener, "no longer holds %s, so forwards none of its %zu alerts", claim->list,
                claim->count);
        return;
    }
    size_t dead = count_lines(&settlement->dead);
    tally(claims, &claims->counts.finished, count_lines(&settlement->forwarded));
    tally(claims, &claims->counts.dead, dead);
    tally(claims, &claims->counts.set_aside, sl_claim_tell_set_aside(claim, listener));
    const char *first = sl_buffer_string(&settlement->dead);
    if (dead > 0)
        sl_tell(listener, "%zu to %s, the first: %.*s", dead, claims->lists.dead,
                (int)strcspn(first, "\n"), first);
}

static void forget(sl_claims *claims, sl_claim *claim)
{
    sl_claim **link = &claims->held;
    while (*link != claim)
        link = &(*link)->next;
    *link = claim->next;
    sl_claim_free(claim);
}

typedef struct {
    sl_claims *claims;
    sl_claim *claim;
} settling;

/* Frees the claim on success. */
static starling_status try_settle(void *context, starling_error *err)
{
    sl_claims *claims = ((settling *)context)->claims;
    sl_claim *claim = ((settling *)context)->claim;
    sl_claim_sort(claim);

    bool held;
    pthread_mutex_lock(&claims->lock);
    claim->settlement.failed = claims->failed;
    starling_status status =
        sl_lists_settle(&claims->lists, claim->list, &claim->settlement, &held, err);
    if (status == STARLING_OK) {
        record_settlement(claims, claim, held);
        forget(claims, claim);
    }
    pthread_mutex_unlock(&claims->lock);
    return status;
}

static starling_status settle(sl_claims *claims, sl_claim *claim, starling_error *err)
{
    return sl_outages_retry(claims->outages, SL_OPERATION_FORWARD, try_settle,
                            &(settling){claims, claim}, err);
}

starling_status sl_claims_release(sl_claims *claims, sl_job *job, starling_error *err)
{
    sl_claim *claim = job->claim;
    return --claim->unreleased == 0 ? settle(claims, claim, err) : STARLING_OK;
}

/* A failed attempt keeps its number, so the next one finds the list if only the reply was lost. */
static starling_status take_locked(sl_claims *claims, sl_claim_from from, int limit,
                                   sl_claim **taken, starling_error *err)
{
    /* With nothing else in hand, a crash can be laid only on the suspects. */
    if (claims->held && claims->held->failed_attempts > 0)
        return STARLING_OK;
    char list[SL_KEY_SIZE];
    snprintf(list, sizeof list, "%.*s" SL_IN_FLIGHT "%s:%" PRIu64, SL_MAX_QUEUE_NAME,
             claims->lists.queue, claims->worker_id, claims->next_number);
    redisReply *reply;
    SL_TRY(sl_lists_claim(&claims->lists, list, from, limit, !claims->held, &reply, err));
    bool any = reply->elements == 3 && reply->element[1]->elements > 0;
    sl_claim *claim = any ? sl_claim_new(list, reply) : NULL;
    freeReplyObject(reply);
    if (!claim)
        return any ? sl_out_of_memory(err) : STARLING_OK;
    claims->next_number++;
    claim->next = claims->held;
    claims->held = *taken = claim;
    return STARLING_OK;
}

/* False if there is nothing in the claim to work on. */
static bool admit(const sl_claims *claims, sl_claim *claim)
{
    if (claim->count == 0 || claim->failed_attempts <= SL_SUSPECT_ATTEMPTS)
        return claim->count > 0;
    sl_job *suspect = &claim->jobs[0];
    if (claim->failed_attempts < MOST_ATTEMPTS) {
        sl_tell(&claims->outages->listener,
                "candid %" PRId64 " is tried alone, as %lld workers ended while they held it",
                suspect->candid, claim->failed_attempts);
        return true;
    }
    sl_job_condemn(suspect, "too_many_attempts: %lld workers ended while they held it",
                   claim->failed_attempts);
    return false;
}

starling_status sl_claims_take(sl_claims *claims, sl_claim_from from, int limit, sl_claim **claim,
                               starling_error *err)
{
    *claim = NULL;
    pthread_mutex_lock(&claims->lock);
    starling_status status = take_locked(claims, from, limit, claim, err);
    pthread_mutex_unlock(&claims->lock);
    if (*claim && !admit(claims, *claim)) {
        status = settle(claims, *claim, err);
        *claim = NULL;
    }
    return status;
}

static starling_status renew_locked(sl_claims *claims, starling_error *err)
{
    int64_t blocked_ns = sl_outages_blocked_ns(claims->outages);
    sl_renewal how = blocked_ns > 0 ? SL_RENEW_HELD_UP : SL_RENEW_AT_WORK;
    if (blocked_ns >= PATIENCE_IN_LEASES * claims->lists.lease_ms * SL_MS)
        how = SL_LET_GO;
    sl_buffer own = {0};
    for (const sl_claim *claim = claims->held; claim; claim = claim->next)
        sl_buffer_printf(&own, "%s\n", claim->list);
    redisReply *reply = NULL;
    starling_status status =
        sl_lists_renew(&claims->lists, sl_buffer_string(&own), how, &reply, err);
    sl_buffer_free(&own);
    SL_TRY(status);

    for (size_t i = 1; i < reply->elements; i++)
        for (sl_claim *claim = claims->held; claim; claim = claim->next)
            if (strcmp(claim->list, reply->element[i]->str) == 0)
                claim->lost = true;
    long long reclaimed = reply->elements ? reply->element[0]->integer : 0;
    freeReplyObject(reply);
    if (reclaimed > 0) {
        tally(claims, &claims->counts.reclaimed, (uint64_t)reclaimed);
        sl_tell(&claims->outages->listener, "returned %lld alerts from overdue lists to the queue",
                reclaimed);
    }
    return STARLING_OK;
}

static starling_status try_confirm(void *context, starling_error *err)
{
    sl_claims *claims = context;
    pthread_mutex_lock(&claims->lock);
    starling_status status = renew_locked(claims, err);
    pthread_mutex_unlock(&claims->lock);
    return status;
}

starling_status sl_claims_confirm(sl_claims *claims, starling_error *err)
{
    return sl_outages_retry(claims->outages, SL_OPERATION_RENEW, try_confirm, claims, err);
}

static void *keep_leases(void *context)
{
    sl_claims *claims = context;
    pthread_mutex_lock(&claims->lock);
    int64_t lease_ns = claims->lists.lease_ms * SL_MS;
    while (!claims->closing) {
        starling_error err;
        sl_depths depths;
        if (renew_locked(claims, &err) == STARLING_OK &&
            sl_lists_depths(&claims->lists, &depths, &err) == STARLING_OK) {
            sl_outages_succeeded(claims->outages, SL_OPERATION_RENEW);
            pthread_mutex_lock(&claims->counts_lock);
            claims->counts.depths = depths;
            pthread_mutex_unlock(&claims->counts_lock);
        } else {
            sl_outages_failed(claims->outages, SL_OPERATION_RENEW, &err);
        }
        sl_condition_wait_until(&claims->wake, &claims->lock,
                                sl_now_ns() + SL_MIN(lease_ns / RENEWALS_PER_LEASE, SL_SECOND));
    }
    pthread_mutex_unlock(&claims->lock);
    return NULL;
}

bool sl_claims_drained(sl_claims *claims)
{
    sl_depths depths;
    pthread_mutex_lock(&claims->lock);
    bool drained = !claims->held && sl_lists_depths(&claims->lists, &depths, NULL) == STARLING_OK &&
                   depths.queued == 0 && depths.claims == 0 && depths.set_aside == 0;
    pthread_mutex_unlock(&claims->lock);
    return drained;
}

sl_claim_counts sl_claims_counts(sl_claims *claims)
{
    pthread_mutex_lock(&claims->counts_lock);
    sl_claim_counts counts = claims->counts;
    pthread_mutex_unlock(&claims->counts_lock);
    return counts;
}

const char *sl_claims_worker_id(const sl_claims *claims) { return claims->worker_id; }

/* Containers can share a host name and a process id, so chance is what makes this unique. */
static bool name_worker(char *id, size_t size)
{
    char host[65] = "";
    uint64_t chance;
    if (gethostname(host, sizeof host - 1) != 0 || getentropy(&chance, sizeof chance) != 0)
        return false;
    for (char *letter = host; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && *letter != '.')
            *letter = '-';
    snprintf(id, size, "%s-%d-%012" PRIx64, host, (int)getpid(), chance >> 16);
    return true;
}

static void free_claims(sl_claims *claims)
{
    sl_lists_close(&claims->lists);
    pthread_cond_destroy(&claims->wake);
    pthread_mutex_destroy(&claims->lock);
    pthread_mutex_destroy(&claims->counts_lock);
    free(claims);
}

starling_status sl_claims_open(const sl_config *config, const char *queue, sl_outages *outages,
                               sl_claims **claims, starling_error *err)
{
    sl_claims *self = calloc(1, sizeof *self);
    if (!self)
        return sl_out_of_memory(err);
    self->outages = outages;
    pthread_mutex_init(&self->lock, NULL);
    pthread_mutex_init(&self->counts_lock, NULL);
    sl_condition_init(&self->wake);

    starling_status status = sl_lists_init(&self->lists, config, queue, err);
    if (status == STARLING_OK && !name_worker(self->worker_id, sizeof self->worker_id))
        status = sl_fail(err, STARLING_IO_ERROR, "cannot name this worker: %s", strerror(errno));
    if (status == STARLING_OK && pthread_create(&self->keeper, NULL, keep_leases, self) != 0)
        status = sl_fail(err, STARLING_NO_MEMORY, "cannot start a thread");
    if (status != STARLING_OK) {
        free_claims(self);
        return status;
    }
    *claims = self;
    return STARLING_OK;
}

sl_claim_counts sl_claims_close(sl_claims *claims, bool failed)
{
    pthread_mutex_lock(&claims->lock);
    claims->closing = true;
    claims->failed = failed;
    pthread_cond_signal(&claims->wake);
    pthread_mutex_unlock(&claims->lock);
    pthread_join(claims->keeper, NULL);

    /* What cannot be settled now is reclaimed when its lease runs out. */
    while (claims->held && try_settle(&(settling){claims, claims->held}, NULL) == STARLING_OK)
        continue;
    if (!claims->held && claims->lists.valkey.context)
        sl_lists_restore(&claims->lists, NULL);
    while (claims->held)
        forget(claims, claims->held);
    sl_claim_counts counts = claims->counts;
    free_claims(claims);
    return counts;
}
