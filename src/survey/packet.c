#include "survey/packet.h"

#include "survey/framing.h"
#include "survey/layout.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { CACHED_SCHEMAS = 64 }; /* the surveys and brokers have written about forty */

/* A container's is known by its text, since different schemas share a version number. Parsing one
 * costs as much as reading a hundred alerts. */
typedef struct {
    uint16_t id; /* 0 unless it came from the store */
    sl_buffer text;
    sl_avro_schema *schema;
    sl_layout *layout;      /* NULL if it is no survey's */
    starling_error refusal; /* why not */
} cached_schema;

/* The reader looks one block ahead, so that it knows an alert to be its packet's last. */
struct sl_packet_reader {
    const sl_packet_options *options;
    cached_schema *cache[CACHED_SCHEMAS]; /* most recently used first: [0] is this packet's */
    int cached;
    sl_framing framing;
    sl_avro_cursor block;
    int64_t left_in_block, records_read;
    starling_error fault; /* found while looking ahead, and not yet reported */
};

static void forget(cached_schema *entry)
{
    sl_layout_free(entry->layout);
    sl_avro_schema_free(entry->schema);
    sl_buffer_free(&entry->text);
    free(entry);
}

sl_packet_reader *sl_packet_reader_new(const sl_packet_options *options)
{
    static const sl_packet_options defaults;
    sl_packet_reader *reader = calloc(1, sizeof *reader);
    if (reader)
        reader->options = options ? options : &defaults;
    return reader;
}

void sl_packet_reader_free(sl_packet_reader *reader)
{
    if (!reader)
        return;
    for (int i = 0; i < reader->cached; i++)
        forget(reader->cache[i]);
    sl_framing_free(&reader->framing);
    free(reader);
}

static starling_status compile(const sl_packet_reader *reader, cached_schema *entry,
                               starling_error *err)
{
    sl_bytes text = reader->framing.schema;
    entry->id = reader->framing.schema_id;
    if (entry->id && !reader->options->schemas)
        return sl_fail(err, STARLING_BAD_INPUT, "it needs schema %d, and no schemas were given",
                       entry->id);
    if (entry->id)
        SL_TRY(sl_schema_store_get(reader->options->schemas, entry->id, &text, err));
    else
        sl_buffer_append(&entry->text, text.data, text.size);
    SL_TRY(sl_avro_schema_parse(text, &entry->schema, err));
    if (sl_layout_new(entry->schema, reader->options->kept, &entry->layout, &entry->refusal) ==
            STARLING_NO_MEMORY ||
        entry->text.failed)
        return sl_out_of_memory(err);
    return STARLING_OK;
}

static bool is_schema_of(const cached_schema *entry, const sl_framing *framing)
{
    sl_bytes text = framing->schema;
    return entry->id == framing->schema_id && entry->text.size == text.size &&
           (text.size == 0 || memcmp(entry->text.data, text.data, text.size) == 0);
}

static starling_status select_schema(sl_packet_reader *reader, starling_error *err)
{
    cached_schema **cache = reader->cache;
    int at = 0;
    while (at < reader->cached && !is_schema_of(cache[at], &reader->framing))
        at++;
    if (at == reader->cached) {
        cached_schema *fresh = calloc(1, sizeof *fresh);
        if (!fresh)
            return sl_out_of_memory(err);
        starling_status status = compile(reader, fresh, err);
        if (status != STARLING_OK) {
            forget(fresh);
            return status;
        }
        if (at == CACHED_SCHEMAS)
            forget(cache[--at]);
        else
            reader->cached++;
        cache[at] = fresh;
    }
    cached_schema *entry = cache[at];
    for (; at > 0; at--)
        cache[at] = cache[at - 1];
    cache[0] = entry;
    return sl_pass_on(err, &entry->refusal);
}

static void look_ahead(sl_packet_reader *reader)
{
    while (!sl_packet_has_more(reader) && !sl_framing_ended(&reader->framing)) {
        sl_bytes records;
        int64_t count;
        if (sl_framing_block(&reader->framing, &records, &count, &reader->fault) != STARLING_OK)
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
    if (sl_framing_open(&reader->framing, packet, &reader->fault) != STARLING_OK ||
        select_schema(reader, &reader->fault) != STARLING_OK)
        sl_framing_abandon(&reader->framing);
    else if (sl_framing_ended(&reader->framing)) /* as a file cut just after its header is too */
        sl_error_set(&reader->fault, STARLING_BAD_INPUT, "it has an Avro header and no records");
    look_ahead(reader);
}

bool sl_packet_has_more(const sl_packet_reader *reader)
{
    return reader->left_in_block > 0 || reader->fault.status != STARLING_OK;
}

static starling_status read_record(sl_packet_reader *reader, sl_alert *alert, starling_error *err)
{
    const cached_schema *entry = reader->cache[0];
    sl_avro_cursor *block = &reader->block;
    starling_status status =
        sl_layout_read(entry->layout, block, reader->options->all_stamps, alert, err);
    reader->records_read++;
    reader->left_in_block--;
    bool leftover = reader->left_in_block == 0 && block->at != block->end;
    if (block->fault && reader->left_in_block > 0) {
        sl_error_prefix(err, "the %" PRId64 " after it in its block cannot be found",
                        reader->left_in_block);
        reader->left_in_block = 0;
    } else if (leftover && (status == STARLING_OK || entry->id)) {
        status = sl_fail(err, STARLING_BAD_INPUT, "damaged Avro record: it ends before its block");
    }
    if (entry->id && (block->fault || leftover))
        sl_error_prefix(err, "it is cut short, or not written in schema %d as it says", entry->id);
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
            !sl_framing_ended(&reader->framing))
            sl_error_prefix(err, "record %" PRId64, reader->records_read);
    }
    look_ahead(reader);
    return status;
}
