/* Hands rows from a sink to a thread that encodes and writes them, through a bounded queue. */
#pragma once

#include "record/fields.h"

/* Only the member that suits the column's type is set. */
typedef union {
    int64_t integer;
    double number;
    struct {
        uint32_t start, size;
    } text;
} sl_packed_cell;

/* A cell for each column of the schema. Borrowed until the next row is asked for. */
typedef struct {
    const sl_packed_cell *cells;
    const bool *nulls;
    const char *texts; /* valid UTF-8, with no NUL between them */
} sl_packed_row;

static inline sl_bytes sl_packed_text(const sl_packed_row *row, int column)
{
    return (sl_bytes){(const uint8_t *)row->texts + row->cells[column].text.start,
                      row->cells[column].text.size};
}

typedef struct sl_row_feed sl_row_feed;

/* Runs on the feed's thread, and takes rows until they end or it fails. */
typedef starling_status sl_row_taker(void *context, sl_row_feed *feed, starling_error *err);

/* Borrows `schema`. Up to `queued_mib` of rows may wait. */
starling_status sl_row_feed_start(const sl_schema *schema, int queued_mib, sl_row_taker *take,
                                  void *context, sl_row_feed **feed, starling_error *err);

/* These three give the taker's failure, once it has had one. */
starling_status sl_row_feed_put(sl_row_feed *feed, const sl_result *results, size_t count,
                                starling_error *err);
/* Gives the taker all the rows and then SL_FEED_PAUSE. It `waits` until that has asked for more. */
starling_status sl_row_feed_pause(sl_row_feed *feed, bool waits, starling_error *err);
/* Waits for the taker to end, and frees the feed. Accepts NULL. */
starling_status sl_row_feed_end(sl_row_feed *feed, starling_error *err);

typedef enum { SL_FEED_ROW, SL_FEED_PAUSE, SL_FEED_END } sl_feed_event;

/* For the taker. */
sl_feed_event sl_row_feed_next(sl_row_feed *feed, sl_packed_row *row);
bool sl_row_feed_has_more(sl_row_feed *feed); /* after a pause: whether something waits already */
