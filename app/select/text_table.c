#include "select/text_table.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

typedef struct {
    sl_sink sink;
    const sl_schema *schema;
    FILE *out;
    bool abandoned;
    sl_buffer cells, scratch; /* each cell has its NUL */
    int widths[];
} text_table;

static int characters(const char *text)
{
    int count = 0;
    for (; *text; text++)
        count += (*text & 0xc0) != 0x80;
    return count;
}

static void add_cell(text_table *self, int column, const char *text)
{
    size_t start = self->cells.size;
    sl_buffer_terminal_text(&self->cells, text);
    sl_buffer_append(&self->cells, "", 1);
    if (!self->cells.failed)
        self->widths[column] =
            SL_MAX(self->widths[column], characters((char *)self->cells.data + start));
}

/* Times to a second and places to 0.04 arcseconds, but a catalogue's numbers as it has them. */
static const char *number_format(const sl_field *field, double number)
{
    if (field->is_added && strcmp(field->unit, "arcsec") != 0)
        return "%.10g";
    if (field->type == SL_FIELD_DOUBLE &&
        (!strcmp(field->unit, "JD") || !strcmp(field->unit, "deg")))
        return "%.5f";
    return fabs(number) < 1e6 ? "%.3f" : "%.4g";
}

static void spell(sl_buffer *cell, const sl_field *field, sl_value value)
{
    sl_buffer_clear(cell);
    if (value.null)
        sl_buffer_text(cell, "-");
    else if (sl_field_is_integer(field))
        sl_buffer_integer(cell, value.integer);
    else if (sl_field_is_number(field))
        sl_buffer_printf(cell, number_format(field, value.number), value.number);
    else
        sl_column_text(cell, field, value.text);
}

static starling_status add_rows(sl_sink *sink, const sl_alert *alerts, const sl_result *results,
                                size_t count, starling_error *err)
{
    (void)alerts;
    text_table *self = (text_table *)sink;
    for (const sl_result *result = results; result < results + count; result++)
        for (int i = 0; i < self->schema->column_count; i++) {
            const sl_field *field = self->schema->columns[i];
            spell(&self->scratch, field, sl_field_get(field, result));
            add_cell(self, i, sl_buffer_string(&self->scratch));
        }
    return self->cells.failed || self->scratch.failed ? sl_out_of_memory(err) : STARLING_OK;
}

/* A reader that has seen enough, such as `head`, is no fault. */
static starling_status print(const text_table *self, starling_error *err)
{
    const char *cell = (const char *)self->cells.data, *end = cell + self->cells.size;
    while (cell < end && !ferror(self->out))
        for (int i = 0; i < self->schema->column_count; i++, cell += strlen(cell) + 1) {
            int gap = self->widths[i] - characters(cell);
            bool last = i + 1 == self->schema->column_count;
            bool text = self->schema->columns[i]->type >= SL_FIELD_TEXT;
            fprintf(self->out, "%*s%s%*s%s", text ? 0 : gap, "", cell, text && !last ? gap : 0, "",
                    last ? "\n" : "  ");
        }
    if ((fflush(self->out) != 0 || ferror(self->out)) && errno != EPIPE)
        return sl_fail(err, STARLING_IO_ERROR, "standard output: %s", strerror(errno));
    return STARLING_OK;
}

static void abandon(sl_sink *sink) { ((text_table *)sink)->abandoned = true; }

static starling_status close_table(sl_sink *sink, starling_error *err)
{
    text_table *self = (text_table *)sink;
    starling_status status = self->cells.failed ? sl_out_of_memory(err)
                             : self->abandoned  ? STARLING_OK
                                                : print(self, err);
    sl_buffer_free(&self->cells);
    sl_buffer_free(&self->scratch);
    free(self);
    return status;
}

starling_status sl_text_table_open(const sl_schema *schema, FILE *out, sl_sink **sink,
                                   starling_error *err)
{
    text_table *self = calloc(1, sizeof *self + (size_t)schema->column_count * sizeof(int));
    if (!self)
        return sl_out_of_memory(err);
    *self = (text_table){{add_rows, NULL, close_table, abandon}, schema, out};
    for (int i = 0; i < schema->column_count; i++)
        add_cell(self, i, schema->columns[i]->flat);
    *sink = &self->sink;
    return STARLING_OK;
}
