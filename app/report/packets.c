#include "report/packets.h"

#include "base/order.h"
#include "report/entries.h"

#include <stdlib.h>

enum { DRAWN_AT_ONCE = 256 };

typedef struct {
    int64_t candid; /* first, for sl_order_int64s */
    sl_listed *listed;
} wanted_alert;

typedef struct {
    const sl_schema *schema;
    int threads;
    wanted_alert *wanted; /* by candid */
    size_t count, found;
    sl_listed *waiting[DRAWN_AT_ONCE]; /* and after them the last that was wanted */
    size_t waiting_count;
} finder;

static bool wants(void *context, const sl_alert *alert)
{
    finder *self = context;
    const wanted_alert *match =
        bsearch(&alert->candid, self->wanted, self->count, sizeof *match, sl_order_int64s);
    if (!match || match->listed->undrawn || match->listed->pictures.size)
        return false;
    self->waiting[self->waiting_count] = match->listed;
    return true;
}

static starling_status draw_waiting(finder *self, starling_error *err)
{
    sl_ranking waiting = {self->waiting, self->waiting_count};
    self->waiting_count = 0;
    return sl_entries_make(waiting, self->schema, self->threads) ? STARLING_OK
                                                                 : sl_out_of_memory(err);
}

static starling_status take(void *context, sl_alert *alert, bool *done, starling_error *err)
{
    finder *self = context;
    if (!sl_listed_take_alert(self->waiting[self->waiting_count++], alert))
        return sl_out_of_memory(err);
    *done = ++self->found == self->count;
    return self->waiting_count == DRAWN_AT_ONCE ? draw_waiting(self, err) : STARLING_OK;
}

starling_status sl_packets_draw(sl_digest *digest, sl_search *search, int threads,
                                starling_error *err)
{
    sl_ranking ranking = sl_shortlist_ranking(digest->shortlist);
    if (ranking.count == 0 || search->path_count == 0)
        return STARLING_OK;
    finder self = {digest->schema, threads, calloc(ranking.count, sizeof *self.wanted),
                   ranking.count};
    if (!self.wanted)
        return sl_out_of_memory(err);
    for (size_t i = 0; i < self.count; i++)
        self.wanted[i] = (wanted_alert){ranking.items[i]->result.candid, ranking.items[i]};
    qsort(self.wanted, self.count, sizeof *self.wanted, sl_order_int64s);
    starling_status status = sl_search_run(search, &(sl_seeker){wants, take, &self}, err);
    free(self.wanted);
    return status == STARLING_OK ? draw_waiting(&self, err) : status;
}
