/* The worker's keys in Valkey, and the atomic steps between them.
 *
 *     QUEUE           --claim--> QUEUE:in_flight:ID --settle--> the filter queue, QUEUE:dead,
 *     QUEUE:set_aside                                           QUEUE:set_aside, or QUEUE again
 *
 * Each claim has a list of its own, with a deadline in the sorted set QUEUE:leases. Settling and
 * reclaiming both delete the lease, so only one of them happens, and only once. That makes every
 * step safe to repeat when its reply is lost. Deadlines follow Valkey's clock alone.
 *
 * The hash QUEUE:attempts counts, for each element that is not settled yet, the times that it came
 * back from a worker that died or failed.
 *
 * The sorted set QUEUE:set_aside holds "ELEMENT WAITED_MS", by when each is due for another try. */
#pragma once

#include "boom/valkey.h"

#define SL_IN_FLIGHT ":in_flight:" /* in a claim's name, after its queue's */

enum { SL_MAX_QUEUE_NAME = 200, SL_KEY_SIZE = 384 };

/* Elements with this many failed attempts are claimed in small groups, and those with more alone.
 */
enum { SL_SUSPECT_ATTEMPTS = 2, SL_SUSPECTS_IN_A_CLAIM = 32 };

/* For one thread at a time. */
typedef struct {
    sl_valkey valkey;
    const sl_boom_names *names;
    char queue[SL_KEY_SIZE], leases[SL_KEY_SIZE], attempts[SL_KEY_SIZE], dead[SL_KEY_SIZE];
    char set_aside[SL_KEY_SIZE];
    bool is_live; /* any other queue yields to the live one and forwards nothing */
    int64_t lease_ms;
} sl_lists;

/* Borrows `config`, and does not connect yet. A `queue` of NULL is the live one. */
starling_status sl_lists_init(sl_lists *lists, const sl_config *config, const char *queue,
                              starling_error *err);
void sl_lists_close(sl_lists *lists);

typedef enum { SL_FROM_QUEUE, SL_FROM_SET_ASIDE } sl_claim_from;

/* Moves up to `limit` elements into `list`. Suspects go only to a worker that is `idle`, and never
 * with others. `reply` is [their failed attempts if they are suspects, or 0, [elements as
 * strings], [for how long each has been set aside, if they have]], for the caller to free. */
starling_status sl_lists_claim(sl_lists *lists, const char *list, sl_claim_from from, int limit,
                               bool idle, redisReply **reply, starling_error *err);

/* Lines of text, each ended by a newline, for each place that a claim's elements go to. */
typedef struct {
    sl_buffer forwarded, dead, returned;
    sl_buffer set_aside; /* "ELEMENT WAITED_MS PAUSE_MS" */
    bool failed;         /* counts an attempt against those that are returned */
} sl_settlement;

/* `*held` is false, and nothing is pushed, if the list was reclaimed. A repeat after a lost reply
 * pushes nothing, and gives the first answer. */
starling_status sl_lists_settle(sl_lists *lists, const char *list, const sl_settlement *settlement,
                                bool *held, starling_error *err);

/* The last two are for an outage, which is no fault of the elements: they lose their counts. */
typedef enum { SL_RENEW_AT_WORK, SL_RENEW_HELD_UP, SL_LET_GO } sl_renewal;

/* Extends the leases of `own` (lines of list names), unless it lets them go, then returns every
 * overdue list to the queue. `reply` is [elements returned, names in `own` that have no lease...],
 * for the caller to free. */
starling_status sl_lists_renew(sl_lists *lists, const char *own, sl_renewal how, redisReply **reply,
                               starling_error *err);

typedef struct {
    int64_t queued, in_flight, claims, dead, filter_queue, set_aside;
} sl_depths;

starling_status sl_lists_depths(sl_lists *lists, sl_depths *depths, starling_error *err);

/* [name, length, milliseconds of lease left] for each in-flight list, for the caller to free. */
starling_status sl_lists_in_flight(sl_lists *lists, redisReply **reply, starling_error *err);

/* Appends one line: a JSON object with `format`, `candid` (the element as text), `reason` and
 * `time` (Unix seconds). */
void sl_dead_letter(sl_buffer *lines, const char *element, const char *reason);

/* The newest dead letters as strings, for the caller to free. */
starling_status sl_lists_dead_letters(sl_lists *lists, int limit, redisReply **reply,
                                      starling_error *err);

/* Queues all that is set aside, which only starling would look for. */
starling_status sl_lists_restore(sl_lists *lists, starling_error *err);

/* Queues the dead letters again. One that this version cannot read stays. */
starling_status sl_lists_replay(sl_lists *lists, int64_t *replayed, starling_error *err);
