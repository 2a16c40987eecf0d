#include "results/row_feed.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_BYTES = 1 << 18, CELL_BYTES = sizeof(sl_packed_cell) + sizeof(bool) };

typedef struct {
    sl_packed_cell *cells;
    bool *nulls;
    sl_buffer texts;
    size_t rows;
    sl_feed_event then; /* what follows its rows; SL_FEED_ROW if only the next block does */
} block;

/* Where a column that is a plain number lies in a result. Most are, and a list of these stays in
 * the cache, as the fields would not. */
typedef struct {
    uint8_t bytes; /* 0 for any other column */
    uint8_t guard_count;
    uint16_t offset, guards[SL_MAX_GUARDS];
} number_place;

_Static_assert(sizeof(sl_result) <= UINT16_MAX, "offsets have 16 bits");

struct sl_row_feed {
    const sl_schema *schema;
    size_t width, block_rows, block_count;
    sl_row_taker *take;
    void *context;
    pthread_t thread;
    number_place places[SL_MAX_RESULT_COLUMNS];

    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t given, taken; /* counts of blocks. The next after those given is being filled */
    bool ended;          /* the taker has returned */
    starling_error fault;

    const block *current; /* the taker's, with its place in it */
    size_t next_row;
    block blocks[];
};

static void *run_taker(void *argument)
{
    sl_row_feed *feed = argument;
    starling_error fault = {0};
    fault.status = feed->take(feed->context, feed, &fault);
    pthread_mutex_lock(&feed->lock);
    feed->fault = fault;
    feed->ended = true;
    pthread_cond_signal(&feed->changed);
    pthread_mutex_unlock(&feed->lock);
    return NULL;
}

starling_status sl_row_feed_start(const sl_schema *schema, int queued_mib, sl_row_taker *take,
                                  void *context, sl_row_feed **feed, starling_error *err)
{
    size_t count = ((size_t)queued_mib << 20) / BLOCK_BYTES, width = (size_t)schema->column_count;
    sl_row_feed *self = calloc(1, sizeof *self + count * sizeof(block));
    if (!self)
        return sl_out_of_memory(err);
    *self = (sl_row_feed){
        schema, width,   BLOCK_BYTES / CELL_BYTES / width,  count,
        take,   context, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    for (size_t i = 0; i < width; i++) {
        const sl_field *field = schema->columns[i];
        if (field->is_added || !sl_field_is_number(field))
            continue;
        self->places[i] = (number_place){field->size, field->guard_count, field->offset};
        for (int guard = 0; guard < field->guard_count; guard++)
            self->places[i].guards[guard] = (uint16_t)field->guards[guard];
    }
    int cause = pthread_create(&self->thread, NULL, run_taker, self);
    if (cause) {
        free(self);
        return sl_fail(err, STARLING_NO_MEMORY, "cannot start a thread: %s", strerror(cause));
    }
    *feed = self;
    return STARLING_OK;
}

static block *filling(sl_row_feed *feed) { return &feed->blocks[feed->given % feed->block_count]; }

/* Passes the block on, and waits until no more than `left` are still with the taker. */
static starling_status give(sl_row_feed *feed, sl_feed_event then, size_t left, starling_error *err)
{
    pthread_mutex_lock(&feed->lock);
    if (!feed->ended) {
        filling(feed)->then = then;
        feed->given++;
    }
    pthread_cond_signal(&feed->changed);
    while (!feed->ended && feed->given - feed->taken > left)
        pthread_cond_wait(&feed->changed, &feed->lock);
    starling_status status = sl_pass_on(err, &feed->fault);
    pthread_mutex_unlock(&feed->lock);
    filling(feed)->rows = 0;
    sl_buffer_clear(&filling(feed)->texts);
    return status;
}

static double number_at(const number_place *place, const sl_result *result)
{
    const char *bytes = (const char *)result;
    for (int i = 0; i < place->guard_count; i++)
        if (!bytes[place->guards[i]])
            return NAN;
    const void *at = bytes + place->offset;
    return place->bytes == sizeof(float) ? *(const float *)at : *(const double *)at;
}

static void pack(const sl_row_feed *feed, block *to, const sl_result *result)
{
    sl_packed_cell *cells = to->cells + to->rows * feed->width;
    bool *nulls = to->nulls + to->rows * feed->width;
    for (size_t i = 0; i < feed->width; i++) {
        if (feed->places[i].bytes) {
            nulls[i] = !isfinite(cells[i].number = number_at(&feed->places[i], result));
            continue;
        }
        const sl_field *field = feed->schema->columns[i];
        sl_value value = sl_field_get(field, result);
        nulls[i] = value.null;
        if (sl_field_is_number(field)) {
            cells[i].number = value.number;
        } else if (sl_field_is_integer(field)) {
            cells[i].integer = value.integer;
        } else {
            cells[i].text.start = (uint32_t)to->texts.size;
            sl_column_text(&to->texts, field, value.text);
            cells[i].text.size = (uint32_t)to->texts.size - cells[i].text.start;
        }
    }
}

starling_status sl_row_feed_put(sl_row_feed *feed, const sl_result *results, size_t count,
                                starling_error *err)
{
    for (size_t row = 0; row < count; row++) {
        block *to = filling(feed);
        if (!to->cells && !(to->cells = malloc(BLOCK_BYTES)))
            return sl_out_of_memory(err);
        to->nulls = (bool *)(to->cells + feed->block_rows * feed->width);
        pack(feed, to, &results[row]);
        if (to->texts.failed)
            return sl_out_of_memory(err);
        if (++to->rows == feed->block_rows || to->texts.size >= BLOCK_BYTES)
            SL_TRY(give(feed, SL_FEED_ROW, feed->block_count - 1, err));
    }
    return STARLING_OK;
}

starling_status sl_row_feed_pause(sl_row_feed *feed, bool waits, starling_error *err)
{
    return give(feed, SL_FEED_PAUSE, waits ? 0 : feed->block_count - 1, err);
}

starling_status sl_row_feed_end(sl_row_feed *feed, starling_error *err)
{
    if (!feed)
        return STARLING_OK;
    starling_status status = give(feed, SL_FEED_END, 0, err); /* the last block is never taken */
    pthread_join(feed->thread, NULL);
    for (size_t i = 0; i < feed->block_count; i++) {
        free(feed->blocks[i].cells);
        sl_buffer_free(&feed->blocks[i].texts);
    }
    free(feed);
    return status;
}

static void take_block(sl_row_feed *feed)
{
    pthread_mutex_lock(&feed->lock);
    feed->taken += feed->current != NULL;
    pthread_cond_signal(&feed->changed);
    while (feed->taken == feed->given)
        pthread_cond_wait(&feed->changed, &feed->lock);
    feed->current = &feed->blocks[feed->taken % feed->block_count];
    feed->next_row = 0;
    pthread_mutex_unlock(&feed->lock);
}

bool sl_row_feed_has_more(sl_row_feed *feed)
{
    pthread_mutex_lock(&feed->lock);
    bool more = feed->given - feed->taken > 1;
    pthread_mutex_unlock(&feed->lock);
    return more;
}

sl_feed_event sl_row_feed_next(sl_row_feed *feed, sl_packed_row *row)
{
    for (;; take_block(feed)) {
        const block *from = feed->current;
        if (!from)
            continue;
        size_t at = feed->next_row++;
        if (at < from->rows) {
            *row = (sl_packed_row){from->cells + at * feed->width, from->nulls + at * feed->width,
                                   sl_buffer_string(&from->texts)};
            return SL_FEED_ROW;
        }
        if (from->then == SL_FEED_END || (from->then == SL_FEED_PAUSE && at == from->rows))
            return from->then;
    }
}
