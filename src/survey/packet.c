#include "survey/packet.h"

#include "codec/avro_container.h"
#include "survey/ztf/record.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { CACHED_SCHEMAS = 64 }; /* ZTF and the brokers have written about twenty */

/* Known by its text, since different schemas share a version number. Parsing one costs as much as
 * reading a hundred alerts. */
typedef struct {
    sl_buffer text;
    sl_avro_schema *schema;
    sl_ztf_layout layout;
} cached_schema;

/* The reader looks one block ahead, so that it knows an alert to be its packet's last. */
struct sl_packet_reader {
    cached_schema cache[CACHED_SCHEMAS]; /* most recently used first: [0] is this packet's */
    int cached;
    sl_avro_container container;
    sl_avro_cursor block;
    int64_t left_in_block, records_read;
    starling_error fault; /* found while looking ahead, and not yet reported */
};

static void forget(cached_schema *entry)
{
    sl_ztf_layout_free(&entry->layout);
    sl_avro_schema_free(entry->schema);
    sl_buffer_free(&entry->text);
}

sl_packet_reader *sl_packet_reader_new(void) { return calloc(1, sizeof(sl_packet_reader)); }

void sl_packet_reader_free(sl_packet_reader *reader)
{
    if (!reader)
        return;
    for (int i = 0; i < reader->cached; i++)
        forget(&reader->cache[i]);
    sl_avro_container_free(&reader->container);
    free(reader);
}

static starling_status compile(sl_bytes text, cached_schema *entry, starling_error *err)
{
    SL_TRY(sl_avro_schema_parse(text, &entry->schema, err));
    sl_buffer_append(&entry->text, text.data, text.size);
    if (!sl_ztf_layout_find(entry->schema, &entry->layout) || entry->text.failed) {
        forget(entry);
        return sl_out_of_memory(err);
    }
    return STARLING_OK;
}

static starling_status select_schema(sl_packet_reader *reader, sl_bytes text, starling_error *err)
{
    cached_schema *cache = reader->cache, entry = {0};
    int at = 0;
    while (at < reader->cached && (cache[at].text.size != text.size ||
                                   memcmp(cache[at].text.data, text.data, text.size) != 0))
        at++;
    if (at < reader->cached) {
        entry = cache[at];
    } else {
        SL_TRY(compile(text, &entry, err));
        if (at == CACHED_SCHEMAS)
            forget(&cache[--at]);
        else
            reader->cached++;
    }
    memmove(cache + 1, cache, (size_t)at * sizeof *cache);
    cache[0] = entry;
    return STARLING_OK;
}

static starling_status open_packet(sl_packet_reader *reader, sl_bytes packet, starling_error *err)
{
    if (packet.size > SL_MAX_PACKET_BYTES)
        return sl_fail(err, STARLING_BAD_INPUT, "larger than the limit of %d MiB",
                       SL_MAX_PACKET_BYTES >> 20);
    SL_TRY(sl_avro_container_open(&reader->container, packet, err));
    SL_TRY(select_schema(reader, reader->container.schema, err));
    const sl_ztf_layout *layout = &reader->cache[0].layout;
    if (layout->lacks)
        return sl_fail(err, STARLING_BAD_INPUT,
                       "not a ZTF alert, perhaps another survey's: its schema%s%.100s has no %s",
                       layout->top.record ? " " : "",
                       layout->top.record ? layout->top.record->name : "", layout->lacks);
    /* A file that was cut off just after its header looks like this too. */
    if (sl_avro_container_ended(&reader->container))
        return sl_fail(err, STARLING_BAD_INPUT, "it has an Avro header and no records");
    return STARLING_OK;
}

static void look_ahead(sl_packet_reader *reader)
{
    while (!sl_packet_has_more(reader) && !sl_avro_container_ended(&reader->container)) {
        sl_bytes records;
        int64_t count;
        if (sl_avro_container_block(&reader->container, &records, &count, &reader->fault) !=
            STARLING_OK)
            return;
        if (count == 0 && records.size > 0)
            sl_error_set(&reader->fault, STARLING_BAD_INPUT,
                         "damaged Avro block: it has data and counts no records");
        reader->block = sl_avro_cursor_over(records);
        reader->left_in_block = count;
    }
}

void sl_packet_start(sl_packet_reader *reader, sl_bytes packet)
{
    reader->left_in_block = reader->records_read = 0;
    reader->fault.status = STARLING_OK;
    if (open_packet(reader, packet, &reader->fault) == STARLING_OK)
        look_ahead(reader);
    else
        reader->container.rest = (sl_avro_cursor){0};
}

bool sl_packet_has_more(const sl_packet_reader *reader)
{
    return reader->left_in_block > 0 || reader->fault.status != STARLING_OK;
}

static starling_status read_record(sl_packet_reader *reader, sl_alert *alert, starling_error *err)
{
    const cached_schema *entry = &reader->cache[0];
    sl_avro_cursor *block = &reader->block;
    starling_status status =
        sl_ztf_record_read(&entry->layout, sl_avro_schema_root(entry->schema), block, alert, err);
    reader->records_read++;
    reader->left_in_block--;
    if (block->fault && reader->left_in_block > 0) {
        sl_error_prefix(err, "the %" PRId64 " after it in its block cannot be found",
                        reader->left_in_block);
        reader->left_in_block = 0;
    } else if (status == STARLING_OK && reader->left_in_block == 0 && block->at != block->end) {
        status = sl_fail(err, STARLING_BAD_INPUT, "damaged Avro record: it ends before its block");
    }
    return status;
}

starling_status sl_packet_next(sl_packet_reader *reader, sl_alert *alert, starling_error *err)
{
    starling_status status = sl_pass_on(err, &reader->fault);
    if (status != STARLING_OK) {
        reader->fault.status = STARLING_OK;
    } else if ((status = read_record(reader, alert, err)) != STARLING_OK) {
        sl_alert_clear(alert);
        if (reader->records_read > 1 || reader->left_in_block > 0 ||
            !sl_avro_container_ended(&reader->container))
            sl_error_prefix(err, "record %" PRId64, reader->records_read);
    }
    look_ahead(reader);
    return status;
}
