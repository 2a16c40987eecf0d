/* The best objects so far, each by its newest alert, from alerts that come in any order. */
#pragma once

#include "record/fields.h"
#include "report/rank.h"

typedef struct {
    sl_rank rank;
    uint64_t object; /* a hash of its id */
    size_t place;    /* in the heap */
    sl_result result;
    sl_value *added; /* what `result` borrows */
    sl_alert alert;  /* its stamps and points, while `undrawn` */
    bool undrawn;
    sl_buffer pictures, values; /* as JSON; empty until they are made */
} sl_listed;

typedef struct sl_shortlist sl_shortlist;

/* An object falls when a newer alert ranks worse, so some are kept in reserve beyond the `top`.
 * `schema` is borrowed. NULL if memory runs out. */
sl_shortlist *sl_shortlist_new(const sl_schema *schema, size_t top);
void sl_shortlist_free(sl_shortlist *list); /* accepts NULL */

/* Keeps a copy of `result`, and of `alert` unless that is NULL, if it earns a place. False if
 * memory runs out. */
bool sl_shortlist_offer(sl_shortlist *list, const sl_rank *rank, const sl_result *result,
                        const sl_alert *alert);

/* Drops the objects whose newest alert is before `jd`. */
void sl_shortlist_drop_before(sl_shortlist *list, double jd);

/* Up to `top` objects, best first. Valid until the list next changes. */
typedef struct {
    sl_listed **items;
    size_t count;
} sl_ranking;

sl_ranking sl_shortlist_ranking(sl_shortlist *list);

/* Copies the stamps and points to draw. False if memory runs out. */
bool sl_listed_take_alert(sl_listed *listed, const sl_alert *alert);
