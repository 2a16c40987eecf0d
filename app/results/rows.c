#include "results/rows.h"

#include <string.h>

#include "base/text.h"

static void json_key(sl_buffer *line, const sl_field *field)
{
    bool first = line->failed || line->data[line->size - 1] == '{';
    sl_buffer_text(line, first ? "\"" : ",\"");
    sl_buffer_text(line, field->is_added ? field->flat : field->name);
    sl_buffer_text(line, "\":");
}

static void json_begin(void *line, const sl_field *group)
{
    json_key(line, group);
    sl_buffer_text(line, "{");
}

static void json_end(void *line, const sl_field *group)
{
    (void)group;
    sl_buffer_text(line, "}");
}

static void json_lines(sl_buffer *line, const char *text)
{
    sl_buffer_text(line, "[");
    while (*text) {
        size_t length = strcspn(text, "\n");
        sl_buffer_json_string(line, text, length);
        text += length + (text[length] != '\0');
        if (*text)
            sl_buffer_text(line, ",");
    }
    sl_buffer_text(line, "]");
}

static void json_value(void *line, const sl_field *field, sl_value value)
{
    json_key(line, field);
    if (field->type == SL_FIELD_REASONS)
        json_lines(line, value.text);
    else if (value.null)
        sl_buffer_text(line, "null");
    else if (field->type == SL_FIELD_BOOL)
        sl_buffer_text(line, value.integer ? "true" : "false");
    else if (sl_field_is_integer(field))
        sl_buffer_integer(line, value.integer);
    else if (sl_field_is_number(field))
        sl_buffer_number(line, value.number);
    else
        sl_buffer_json_string(line, value.text, strlen(value.text));
}

void sl_json_row(sl_buffer *line, const sl_schema *schema, const sl_result *result)
{
    static const sl_visitor json = {json_begin, json_value, json_end};
    sl_buffer_text(line, "{");
    sl_result_walk(schema, NULL, result, &json, line);
    sl_buffer_text(line, "}");
}

/* Apostrophes are skipped too, so that adding one can be undone. */
static bool could_be_formula(const char *text)
{
    text += strspn(text, "' ");
    return *text && strchr("=+-@\t\r\n", *text);
}

const char *sl_csv_unguard(const char *cell)
{
    return cell + (cell[0] == '\'' && could_be_formula(cell));
}

static void csv_text(sl_buffer *line, const sl_field *field, const char *text)
{
    sl_buffer cell = {0};
    sl_buffer_text(&cell, could_be_formula(text) ? "'" : "");
    sl_column_text(&cell, field, text);
    line->failed |= cell.failed;
    text = sl_buffer_string(&cell);
    const char *quote = strpbrk(text, "\",; \t\r\n") || strcmp(text, "NA") == 0 ? "\"" : "";
    sl_buffer_text(line, quote);
    for (const char *inner; (inner = strchr(text, '"')); text = inner + 1) {
        sl_buffer_append(line, text, (size_t)(inner - text));
        sl_buffer_text(line, "\"\"");
    }
    sl_buffer_text(line, text);
    sl_buffer_text(line, quote);
    sl_buffer_free(&cell);
}

void sl_csv_cells(sl_buffer *line, const sl_field *const *columns, int count,
                  const sl_result *result)
{
    for (int i = 0; i < count; i++) {
        const sl_field *field = columns[i];
        sl_value value = field ? sl_field_get(field, result) : (sl_value){.null = true};
        if (i > 0)
            sl_buffer_append(line, ",", 1);
        if (value.null)
            continue;
        if (sl_field_is_integer(field))
            sl_buffer_integer(line, value.integer);
        else if (sl_field_is_number(field))
            sl_buffer_number(line, value.number);
        else
            csv_text(line, field, value.text);
    }
}
