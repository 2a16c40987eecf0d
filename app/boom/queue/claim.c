#include "boom/queue/claim.h"

#include "base/order.h"
#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ELEMENT_SHOWN = 128, MOST_JOBS_NAMED = 5 };

void sl_claim_free(sl_claim *claim)
{
    for (size_t i = 0; i < claim->count; i++) {
        sl_buffer_free(&claim->jobs[i].message.record);
        sl_buffer_free(&claim->jobs[i].earlier);
    }
    sl_buffer_free(&claim->settlement.forwarded);
    sl_buffer_free(&claim->settlement.dead);
    sl_buffer_free(&claim->settlement.returned);
    sl_buffer_free(&claim->settlement.set_aside);
    free(claim->jobs);
    free(claim);
}

static bool parse_candid(const redisReply *element, int64_t *candid)
{
    return element->len > 0 && strlen(element->str) == element->len &&
           !isspace((unsigned char)element->str[0]) && sl_parse_integer(element->str, candid);
}

static void reject_element(sl_claim *claim, const redisReply *element)
{
    char shown[MAX_ELEMENT_SHOWN + 1] = "";
    for (size_t i = 0; i < SL_MIN(element->len, MAX_ELEMENT_SHOWN); i++)
        shown[i] = isprint((unsigned char)element->str[i]) ? element->str[i] : '?';
    sl_dead_letter(&claim->settlement.dead, shown,
                   "bad_candid: the element is not a 64-bit integer");
}

static void add_jobs(sl_claim *claim, const redisReply *elements, const redisReply *waits)
{
    size_t parsed = 0;
    for (size_t i = 0; i < elements->elements; i++) {
        sl_job job = {.claim = claim,
                      .lost = &claim->lost,
                      .waited_ms = i < waits->elements ? waits->element[i]->integer : 0};
        if (parse_candid(elements->element[i], &job.candid))
            claim->jobs[parsed++] = job;
        else
            reject_element(claim, elements->element[i]);
    }
    qsort(claim->jobs, parsed, sizeof *claim->jobs, sl_order_int64s);
    for (size_t i = 0; i < parsed; i++)
        if (i == 0 || claim->jobs[i].candid != claim->jobs[claim->count - 1].candid)
            claim->jobs[claim->count++] = claim->jobs[i];
    claim->unreleased = claim->count;
}

sl_claim *sl_claim_new(const char *list, const redisReply *reply)
{
    sl_claim *claim = calloc(1, sizeof *claim);
    if (!claim)
        return NULL;
    snprintf(claim->list, sizeof claim->list, "%s", list);
    claim->failed_attempts = reply->element[0]->integer;
    claim->jobs = calloc(reply->element[1]->elements, sizeof *claim->jobs);
    if (claim->jobs)
        add_jobs(claim, reply->element[1], reply->element[2]);
    if (claim->jobs && !claim->settlement.dead.failed)
        return claim;
    sl_claim_free(claim);
    return NULL;
}

static void sort_job(const sl_job *job, sl_settlement *settlement)
{
    char candid[24];
    snprintf(candid, sizeof candid, "%" PRId64, job->candid);
    if (job->fate == SL_JOB_DEAD)
        sl_dead_letter(&settlement->dead, candid, job->cause);
    else if (job->fate == SL_JOB_SET_ASIDE)
        sl_buffer_printf(&settlement->set_aside, "%s %" PRId64 " %" PRId64 "\n", candid,
                         job->waited_ms, sl_job_pause_ms(job));
    /* The sinks skip a lost claim's alerts, and a Valkey that restarts from an older copy of its
     * data can give the lease back. */
    else if (job->fate == SL_JOB_ENRICHED && !*job->lost)
        sl_buffer_printf(&settlement->forwarded, "%s%s\n", job->prefix, candid);
    else
        sl_buffer_printf(&settlement->returned, "%s\n", candid);
}

void sl_claim_sort(sl_claim *claim)
{
    for (size_t i = 0; !claim->sorted && i < claim->count; i++)
        sort_job(&claim->jobs[i], &claim->settlement);
    claim->sorted = true;
}

size_t sl_claim_tell_set_aside(const sl_claim *claim, const sl_listener *listener)
{
    size_t count = 0;
    for (const sl_job *job = claim->jobs; job < claim->jobs + claim->count; job++)
        if (job->fate == SL_JOB_SET_ASIDE && job->waited_ms == 0 && count++ < MOST_JOBS_NAMED)
            sl_tell(listener, "candid %" PRId64 " is set aside: %s", job->candid, job->cause);
    if (count > MOST_JOBS_NAMED)
        sl_tell(listener, "and %zu more are set aside", count - MOST_JOBS_NAMED);
    return count;
}
