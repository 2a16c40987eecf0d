/* One claim: from the elements that Valkey gave to jobs, and from the jobs' fates to a settlement.
 */
#pragma once

#include "boom/queue/job.h"
#include "boom/queue/lists.h"

struct sl_claim {
    char list[SL_KEY_SIZE];
    sl_job *jobs; /* ascending and unique by candid */
    size_t count;
    long long failed_attempts; /* of each job, if they are suspects; else 0 */
    atomic_bool lost;          /* it went back to the queue */
    atomic_size_t unreleased;
    sl_settlement settlement; /* complete once `sorted` */
    bool sorted;
    sl_claim *next;
};

/* From sl_lists_claim's reply, which has elements. NULL if memory runs out. */
sl_claim *sl_claim_new(const char *list, const redisReply *reply);
void sl_claim_free(sl_claim *claim);

/* Completes the settlement. Only the first call counts: after a lost reply, a settled claim looks
 * like a lost one. */
void sl_claim_sort(sl_claim *claim);

/* Names the first few jobs that are set aside for the first time, and returns their number. */
size_t sl_claim_tell_set_aside(const sl_claim *claim, const sl_listener *listener);
