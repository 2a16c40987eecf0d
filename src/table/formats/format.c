#include "table/formats/format.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static void replace_text(sl_open_table *self, char **text, const char *with)
{
    char *copy = strdup(with ? with : "");
    self->failed |= !copy;
    if (copy) {
        free(*text);
        *text = copy;
    }
}

void sl_table_add_column(sl_open_table *self, const char *name, const char *unit)
{
    sl_table_file *file = &self->file;
    if (file->column_count > SL_MAX_COLUMNS) /* one over is enough to be refused */
        return;
    self->failed |= !sl_reserve((void *)&file->columns, &self->column_capacity,
                                file->column_count + 1, sizeof *file->columns);
    sl_file_column column = {0};
    replace_text(self, &column.name, name);
    replace_text(self, &column.unit, unit);
    if (self->failed) {
        free(column.name);
        free(column.unit);
    } else {
        file->columns[file->column_count++] = column;
    }
}

void sl_table_set_unit(sl_open_table *self, size_t column, const char *unit)
{
    if (column < self->file.column_count)
        replace_text(self, &self->file.columns[column].unit, unit);
}

void sl_table_add_key(sl_open_table *self, const char *name, const char *value)
{
    sl_table_file *file = &self->file;
    if (file->key_count == SL_MAX_TABLE_KEYS)
        return;
    for (size_t i = 0; i < file->key_count; i++)
        if (strcasecmp(file->keys[i].name, name) == 0) {
            replace_text(self, &file->keys[i].value, value);
            return;
        }
    self->failed |= !sl_reserve((void *)&file->keys, &self->key_capacity, file->key_count + 1,
                                sizeof *file->keys);
    sl_table_key key = {0};
    replace_text(self, &key.name, name);
    replace_text(self, &key.value, value);
    if (self->failed) {
        free(key.name);
        free(key.value);
    } else {
        file->keys[file->key_count++] = key;
    }
}

void sl_table_forget_header(sl_open_table *self)
{
    sl_table_file *file = &self->file;
    for (size_t i = 0; i < file->column_count; i++) {
        free(file->columns[i].name);
        free(file->columns[i].unit);
    }
    for (size_t i = 0; i < file->key_count; i++) {
        free(file->keys[i].name);
        free(file->keys[i].value);
    }
    file->column_count = file->key_count = 0;
    file->place[0] = '\0';
}

void sl_table_take_cells(sl_open_table *self, const sl_csv_row *row, size_t first)
{
    for (size_t i = 0; i < self->file.column_count; i++) {
        sl_file_column *column = &self->file.columns[i];
        const char *text = column->skipped ? "" : sl_csv_cell(row, first + i);
        column->cell.kind = *text ? SL_HOLDS_TEXT : SL_HOLDS_NULL;
        column->cell.text = text;
    }
}

void sl_table_wrong_width(size_t cells, size_t columns, sl_row_outcome *outcome,
                          starling_error *err)
{
    *outcome = SL_ROW_BAD;
    sl_error_set(err, STARLING_BAD_INPUT, "has %zu cell%s, but the header has %zu", cells,
                 cells == 1 ? "" : "s", columns);
}

bool sl_line_starts_with(sl_bytes line, const char *start)
{
    size_t at = 0, size = strlen(start);
    while (at < line.size && (line.data[at] == ' ' || line.data[at] == '\t'))
        at++;
    return line.size - at >= size && memcmp(line.data + at, start, size) == 0;
}

bool sl_header_has_line(const sl_csv_cursor *text, const char *start)
{
    for (sl_csv_cursor at = *text; at.at < at.end && at.line <= SL_MAX_LINES_BEFORE_HEADER;)
        if (sl_line_starts_with(sl_csv_line(&at), start))
            return true;
    return false;
}
