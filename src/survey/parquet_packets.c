#include "survey/parquet_packets.h"

#include "base/text.h"
#include "codec/avro_writer.h"
#include "codec/parquet.h"
#include "survey/layout.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PACKET_BYTES = 256 << 10, /* a packet ends with the row that passes this */
    MAX_DEPTH = 4,            /* no form looks deeper, counting lists */
    PATH_SIZE = 128
};

/* A column that is kept. Those within it follow it, up to `end`. */
typedef struct {
    const sl_parquet_column *column;
    size_t end;
} kept_column;

struct sl_parquet_packets {
    sl_parquet *file;
    kept_column *kept; /* [0] is the root */
    size_t kept_count, kept_capacity;
    sl_buffer schema, records, packet;
    size_t row, rows; /* in the current chunk */
};

/* Which columns are kept: with no layout, all that Avro has a type for. */
typedef struct {
    const sl_layout *layout;
    bool all_stamps;
} choice;

static const char *const avro_types[] = {
    [SL_PARQUET_BOOLEAN] = "\"boolean\"", [SL_PARQUET_INTEGER] = "\"long\"",
    [SL_PARQUET_FLOAT] = "\"float\"",     [SL_PARQUET_DOUBLE] = "\"double\"",
    [SL_PARQUET_TEXT] = "\"string\"",     [SL_PARQUET_BYTES] = "\"bytes\"",
    [SL_PARQUET_OTHER] = "\"int\"" /* which is always null */};

static void keep(sl_parquet_packets *self, const choice *chosen, sl_parquet_column *column,
                 const char *path, int depth);

static void keep_fields(sl_parquet_packets *self, const choice *chosen, sl_parquet_column *column,
                        const char *path, int depth)
{
    sl_buffer *schema = &self->schema;
    sl_buffer_printf(schema, "{\"type\":\"record\",\"name\":\"%s%.0zu\",\"fields\":[",
                     depth ? "column" : "Parquet", self->kept_count - 1);
    const char *separator = "";
    for (size_t i = 0; i < column->child_count && depth < MAX_DEPTH; i++) {
        sl_parquet_column *field = &column->children[i];
        char deeper[PATH_SIZE];
        snprintf(deeper, sizeof deeper, "%s%s%s", path, depth ? "." : "", field->name);
        bool wanted =
            !chosen->layout || sl_layout_wants(chosen->layout, deeper, chosen->all_stamps);
        if (depth == 0)
            field->skipped = !wanted;
        if (!wanted)
            continue;
        sl_buffer_printf(schema, "%s{\"name\":", separator);
        sl_buffer_json_string(schema, field->name, strlen(field->name));
        sl_buffer_text(schema, ",\"type\":");
        keep(self, chosen, field, deeper, depth + 1);
        sl_buffer_text(schema, "}");
        separator = ",";
    }
    sl_buffer_text(schema, "]}");
}

/* Lists the column and appends its type, which may be null. */
static void keep(sl_parquet_packets *self, const choice *chosen, sl_parquet_column *column,
                 const char *path, int depth)
{
    sl_buffer *schema = &self->schema;
    size_t at = self->kept_count;
    if (!sl_reserve((void *)&self->kept, &self->kept_capacity, at + 1, sizeof *self->kept)) {
        schema->failed = true;
        return;
    }
    self->kept_count++;
    sl_buffer_text(schema, "[\"null\",");
    if (column->kind == SL_PARQUET_STRUCT) {
        keep_fields(self, chosen, column, path, depth);
    } else if (column->kind == SL_PARQUET_LIST) {
        sl_buffer_text(schema, "{\"type\":\"array\",\"items\":");
        keep(self, chosen, column->children, path, depth + 1);
        sl_buffer_text(schema, "}");
    } else {
        sl_buffer_text(schema, avro_types[column->kind]);
    }
    sl_buffer_text(schema, "]");
    self->kept[at] = (kept_column){column, self->kept_count};
}

static starling_status describe(sl_parquet_packets *self, choice chosen, starling_error *err)
{
    self->kept_count = 0;
    sl_buffer_clear(&self->schema);
    keep(self, &chosen, sl_parquet_root(self->file), "", 0);
    return self->schema.failed ? sl_out_of_memory(err) : STARLING_OK;
}

/* The schema of all columns shows the form, and that says which of them to keep. */
static starling_status choose_columns(sl_parquet_packets *self, const sl_packet_options *options,
                                      starling_error *err)
{
    SL_TRY(describe(self, (choice){0}, err));
    sl_avro_schema *schema;
    SL_TRY(sl_avro_schema_parse(sl_buffer_bytes(&self->schema), &schema, err));
    sl_layout *layout = NULL;
    starling_status status = sl_layout_new(schema, options->kept, &layout, err);
    if (status == STARLING_OK)
        status = describe(self, (choice){layout, options->all_stamps}, err);
    sl_layout_free(layout);
    sl_avro_schema_free(schema);
    return status;
}

starling_status sl_parquet_packets_open(int descriptor, const sl_packet_options *options,
                                        sl_parquet_packets **packets, starling_error *err)
{
    sl_parquet_packets *self = calloc(1, sizeof *self);
    if (!self)
        return sl_out_of_memory(err);
    starling_status status = sl_parquet_open(descriptor, &self->file, err);
    if (status == STARLING_OK)
        status = choose_columns(self, options, err);
    if (status == STARLING_OK)
        *packets = self;
    else
        sl_parquet_packets_close(self);
    return status;
}

void sl_parquet_packets_close(sl_parquet_packets *packets)
{
    if (!packets)
        return;
    sl_parquet_close(packets->file);
    free(packets->kept);
    sl_buffer_free(&packets->schema);
    sl_buffer_free(&packets->records);
    sl_buffer_free(&packets->packet);
    free(packets);
}

static void write_value(sl_parquet_packets *self, size_t kept, size_t at)
{
    const sl_parquet_column *column = self->kept[kept].column;
    sl_buffer *out = &self->records;
    if (!sl_avro_write_optional(out, !sl_parquet_is_null(column, at)))
        return;
    switch (column->kind) {
    case SL_PARQUET_BOOLEAN:
        sl_avro_write_boolean(out, sl_parquet_integer(column, at) != 0);
        break;
    case SL_PARQUET_INTEGER:
        sl_avro_write_long(out, sl_parquet_integer(column, at));
        break;
    case SL_PARQUET_FLOAT:
        sl_avro_write_float(out, (float)sl_parquet_number(column, at));
        break;
    case SL_PARQUET_DOUBLE:
        sl_avro_write_double(out, sl_parquet_number(column, at));
        break;
    case SL_PARQUET_TEXT:
    case SL_PARQUET_BYTES:
        sl_avro_write_bytes(out, sl_parquet_bytes(column, at));
        break;
    case SL_PARQUET_LIST: {
        sl_parquet_span items = sl_parquet_items(column, at);
        if (items.count)
            sl_avro_write_long(out, (int64_t)items.count);
        for (uint64_t i = 0; i < items.count; i++)
            write_value(self, kept + 1, items.first + i);
        sl_avro_write_long(out, 0);
        break;
    }
    case SL_PARQUET_STRUCT:
        for (size_t field = kept + 1; field < self->kept[kept].end; field = self->kept[field].end)
            write_value(self, field, at);
        break;
    case SL_PARQUET_OTHER:
        break;
    }
}

starling_status sl_parquet_packets_next(sl_parquet_packets *self, sl_bytes *packet,
                                        starling_error *err)
{
    *packet = (sl_bytes){0};
    if (self->row == self->rows) {
        self->row = self->rows = 0;
        SL_TRY(sl_parquet_next(self->file, &self->rows, err));
        if (self->rows == 0)
            return STARLING_OK;
    }
    sl_buffer_clear(&self->records);
    int64_t count = 0;
    for (; self->row < self->rows && self->records.size < PACKET_BYTES; count++)
        write_value(self, 0, self->row++);
    sl_buffer_clear(&self->packet);
    sl_avro_write_header(&self->packet, sl_buffer_string(&self->schema));
    sl_avro_write_block(&self->packet, sl_buffer_bytes(&self->records), count);
    if (self->records.failed || self->packet.failed)
        return sl_out_of_memory(err);
    *packet = sl_buffer_bytes(&self->packet);
    return STARLING_OK;
}
