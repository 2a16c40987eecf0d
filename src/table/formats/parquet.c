/* The tables of a Parquet file. The first is its plain columns; each column of structs is another,
 * beside the plain ones. Lists give a row for each item, as in ZTF's data releases. */
#include "codec/parquet.h"
#include "table/formats/format.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    sl_parquet_column *top;
    const sl_parquet_column *list, *values; /* `list` is NULL for one value a row */
    sl_buffer text;
} leaf;

typedef struct {
    sl_parquet *file;
    sl_buffer yaml;
    leaf *leaves;
    size_t leaf_count, capacity;
    bool started;
    size_t rows, next_row; /* in the chunk */
    size_t items, item;    /* of the row before `next_row` */
} parquet_table;

static bool is_parquet(const sl_csv_cursor *start)
{
    /* A page's header follows, or the footer, and neither starts with a printable byte. */
    return strncmp(start->at, SL_PARQUET_MAGIC, 4) == 0 && start->at[4] < ' ' &&
           !strchr("\t\r\n", start->at[4]);
}

static const sl_parquet_column *without_list(const sl_parquet_column *column)
{
    return column->kind == SL_PARQUET_LIST ? column->children : column;
}

static bool is_nested(const sl_parquet_column *column)
{
    return without_list(column)->kind == SL_PARQUET_STRUCT;
}

static starling_status open_parquet(sl_open_table *self, starling_error *err)
{
    parquet_table *parquet = self->state;
    SL_TRY(sl_parquet_open(self->source.descriptor, &parquet->file, err));
    const sl_parquet_column *root = sl_parquet_root(parquet->file);
    self->count = 1;
    for (size_t i = 0; i < root->child_count; i++)
        self->count += is_nested(&root->children[i]);
    return sl_parquet_metadata(parquet->file, "table_meta_yaml", &parquet->yaml, err);
}

static void forget_leaves(parquet_table *parquet)
{
    for (size_t i = 0; i < parquet->leaf_count; i++)
        sl_buffer_free(&parquet->leaves[i].text);
    parquet->leaf_count = 0;
}

static void add_leaf(sl_open_table *self, sl_parquet_column *top, const sl_parquet_column *column)
{
    parquet_table *parquet = self->state;
    leaf added = {top, column->kind == SL_PARQUET_LIST ? column : NULL, without_list(column)};
    if (added.values->kind > SL_PARQUET_BYTES ||
        (added.list && top != column && top->kind == SL_PARQUET_LIST))
        return;
    if (top->kind == SL_PARQUET_LIST)
        added.list = top;
    self->failed |= !sl_reserve((void *)&parquet->leaves, &parquet->capacity,
                                parquet->leaf_count + 1, sizeof added);
    if (!self->failed)
        parquet->leaves[parquet->leaf_count++] = added;
    sl_table_add_column(self, column->name, NULL);
}

static starling_status describe(sl_open_table *self, size_t table, starling_error *err)
{
    parquet_table *parquet = self->state;
    forget_leaves(parquet);
    if (parquet->started) {
        sl_parquet_close(parquet->file);
        *parquet = (parquet_table){
            .yaml = parquet->yaml, .leaves = parquet->leaves, .capacity = parquet->capacity};
        SL_TRY(sl_parquet_open(self->source.descriptor, &parquet->file, err));
    }
    sl_parquet_column *root = sl_parquet_root(parquet->file), *nest = NULL;
    for (size_t i = 0; table > 0; i++)
        if (is_nested(&root->children[i]) && --table == 0)
            nest = &root->children[i];
    for (size_t i = 0; nest && i < without_list(nest)->child_count; i++)
        add_leaf(self, nest, &without_list(nest)->children[i]);
    for (sl_parquet_column *top = root->children; top < root->children + root->child_count; top++)
        if (!nest || (!top->children && !sl_parquet_child(without_list(nest), top->name)))
            add_leaf(self, top, top);
    snprintf(self->file.place, sizeof self->file.place, "%s", nest ? nest->name : "");
    return sl_table_read_yaml(self, sl_buffer_bytes(&parquet->yaml), false, &(char){0}, err);
}

static void choose_columns(sl_open_table *self, parquet_table *parquet)
{
    sl_parquet_column *root = sl_parquet_root(parquet->file);
    for (size_t i = 0; i < root->child_count; i++)
        root->children[i].skipped = true;
    for (size_t i = 0; i < parquet->leaf_count; i++)
        parquet->leaves[i].top->skipped &= self->file.columns[i].skipped;
    parquet->started = true;
}

static size_t count_items(const leaf *column, size_t row)
{
    return sl_parquet_is_null(column->top, row) || sl_parquet_is_null(column->list, row)
               ? 0
               : sl_parquet_items(column->list, row).count;
}

/* Sets how many rows the file's row gives. False if its lists are of different lengths. */
static bool start_row(sl_open_table *self, parquet_table *parquet)
{
    size_t row = parquet->next_row++;
    bool lists = false, even = true;
    self->file.row_number++;
    parquet->item = parquet->items = 0;
    for (size_t i = 0; i < parquet->leaf_count; i++) {
        if (!parquet->leaves[i].list || self->file.columns[i].skipped)
            continue;
        size_t items = count_items(&parquet->leaves[i], row);
        even = even && (!items || !parquet->items || items == parquet->items);
        parquet->items = SL_MAX(parquet->items, items);
        lists = true;
    }
    parquet->items = even ? (lists ? parquet->items : 1) : 0;
    return even;
}

static sl_file_cell cell_at(leaf *column, size_t row, size_t item)
{
    if (column->list ? !count_items(column, row) : sl_parquet_is_null(column->top, row))
        return (sl_file_cell){0};
    const sl_parquet_column *values = column->values;
    size_t at = column->list ? sl_parquet_items(column->list, row).first + item : row;
    if (sl_parquet_is_null(values, at))
        return (sl_file_cell){0};
    if (values->kind <= SL_PARQUET_INTEGER)
        return (sl_file_cell){SL_HOLDS_INTEGER, .integer = sl_parquet_integer(values, at)};
    if (values->kind <= SL_PARQUET_DOUBLE) {
        double number = sl_parquet_number(values, at);
        return (sl_file_cell){isnan(number) ? SL_HOLDS_NULL : SL_HOLDS_NUMBER, .number = number};
    }
    sl_bytes bytes = sl_parquet_bytes(values, at);
    sl_buffer_clear(&column->text);
    sl_buffer_append(&column->text, bytes.data, bytes.size);
    const char *text = sl_buffer_string(&column->text);
    return (sl_file_cell){*text ? SL_HOLDS_TEXT : SL_HOLDS_NULL, .text = text};
}

static starling_status next_row(sl_open_table *self, sl_row_outcome *outcome, starling_error *err)
{
    parquet_table *parquet = self->state;
    if (!parquet->started)
        choose_columns(self, parquet);
    while (parquet->item == parquet->items) {
        if (parquet->next_row == parquet->rows) {
            parquet->next_row = 0;
            SL_TRY(sl_parquet_next(parquet->file, &parquet->rows, err));
        }
        if (parquet->rows == 0) {
            *outcome = SL_ROW_END;
            return STARLING_OK;
        }
        if (!start_row(self, parquet)) {
            *outcome = SL_ROW_BAD;
            sl_error_set(err, STARLING_BAD_INPUT, "its lists are of different lengths");
            return STARLING_OK;
        }
    }
    for (size_t i = 0; i < parquet->leaf_count; i++) {
        if (self->file.columns[i].skipped)
            continue;
        self->file.columns[i].cell =
            cell_at(&parquet->leaves[i], parquet->next_row - 1, parquet->item);
        if (parquet->leaves[i].text.failed)
            return sl_out_of_memory(err);
    }
    parquet->item++;
    return STARLING_OK;
}

static void close_parquet(sl_open_table *self)
{
    parquet_table *parquet = self->state;
    forget_leaves(parquet);
    free(parquet->leaves);
    sl_buffer_free(&parquet->yaml);
    sl_parquet_close(parquet->file);
}

const sl_table_format sl_parquet_format = {.name = "Parquet",
                                           .row_word = "row",
                                           .state_size = sizeof(parquet_table),
                                           .recognises = is_parquet,
                                           .open = open_parquet,
                                           .describe = describe,
                                           .next_row = next_row,
                                           .close = close_parquet};
