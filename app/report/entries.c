#include "report/entries.h"

#include "base/text.h"
#include "report/pictures.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum { MOST_THREADS = 32, OBJECTS_PER_THREAD = 8 };

typedef struct {
    sl_ranking ranking;
    const sl_schema *schema;
    atomic_size_t next, done;
} work;

/* JavaScript's numbers cannot hold every 64-bit integer, so those are strings. */
static void write_value(sl_buffer *out, const sl_field *column, sl_value value)
{
    if (value.null) {
        sl_buffer_text(out, "null");
    } else if (column->type == SL_FIELD_BOOL) {
        sl_buffer_text(out, value.integer ? "true" : "false");
    } else if (sl_field_is_integer(column)) {
        const char *quote = column->type == SL_FIELD_INT64 ? "\"" : "";
        sl_buffer_text(out, quote);
        sl_buffer_integer(out, value.integer);
        sl_buffer_text(out, quote);
    } else if (sl_field_is_number(column)) {
        sl_buffer_json_number(out, value.number);
    } else {
        sl_buffer_json_string(out, value.text, strlen(value.text));
    }
}

static void write_values(sl_listed *listed, const sl_schema *schema)
{
    for (int i = 0; i < schema->column_count; i++) {
        const sl_field *column = schema->columns[i];
        sl_buffer_text(&listed->values, i ? "," : "[");
        write_value(&listed->values, column, sl_field_get(column, &listed->result));
    }
    sl_buffer_text(&listed->values, "]");
}

static void *take_share(void *argument)
{
    work *shared = argument;
    sl_cutout_reader *reader = sl_cutout_reader_new();
    for (size_t i; reader && (i = shared->next++) < shared->ranking.count;) {
        sl_listed *listed = shared->ranking.items[i];
        if (listed->values.size == 0)
            write_values(listed, shared->schema);
        if (listed->undrawn)
            sl_pictures_draw(listed, reader);
        shared->done += !listed->values.failed && !listed->pictures.failed;
    }
    sl_cutout_reader_free(reader);
    return NULL;
}

bool sl_entries_make(sl_ranking ranking, const sl_schema *schema, int threads)
{
    work shared = {ranking, schema};
    pthread_t helpers[MOST_THREADS];
    int wanted = SL_MIN(SL_MIN(threads, MOST_THREADS) - 1, (int)ranking.count / OBJECTS_PER_THREAD);
    int started = 0;
    while (started < wanted && pthread_create(&helpers[started], NULL, take_share, &shared) == 0)
        started++;
    take_share(&shared);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
    return shared.done == ranking.count;
}
