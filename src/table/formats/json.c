/* The tables in JSON or JSON Lines, at any depth: arrays of objects, objects of columns as pandas
 * writes them, and single objects. The plain members of the objects around a table are its keys. */
#include "table/formats/format.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_JSON_BYTES ((size_t)512 << 20)
#define NO_PARENT SIZE_MAX

enum { MAX_DEPTH = 16 };

typedef enum {
    RECORDS, /* [{"mjd": 1}, {"mjd": 2}] */
    RECORD,  /* {"mjd": 1} */
    COLUMNS, /* {"mjd": [1, 2]} or {"mjd": {"0": 1, "1": 2}} */
    SPLIT,   /* {"columns": ["mjd"], "data": [[1], [2]]} */
    NO_TABLE /* it only holds tables */
} json_shape;

typedef struct {
    json_t *value;
    json_shape shape;
    size_t parent;
    const char *name; /* in its parent, or NULL for `index` */
    size_t index;
} json_node;

typedef struct {
    json_t *root;
    json_node *nodes;
    size_t capacity;
    json_t *positions; /* of the current table's columns, by name */
    void *label;       /* of the next row, where each column is an object */
} json_file;

static bool is_json(const sl_csv_cursor *start)
{
    const char *first = start->at + strspn(start->at, " \t\r\n");
    if (*first != '{' && *first != '[')
        return false;
    char second = first[1 + strspn(first + 1, " \t\r\n")];
    return strchr(*first == '{' ? "\"'}" : "{[]", second) != NULL;
}

static bool is_plain(const json_t *value)
{
    return value && !json_is_object(value) && !json_is_array(value);
}

/* Python writes NaN and Infinity, which JSON has not. */
static void copy_as_standard(const char *text, sl_buffer *copy)
{
    while (*text) {
        const char *start = text;
        size_t odd = !strncmp(text, "NaN", 3)         ? 3
                     : !strncmp(text, "Infinity", 8)  ? 8
                     : !strncmp(text, "-Infinity", 9) ? 9
                                                      : 0;
        if (*text == '"') {
            for (text++; *text && *text != '"'; text++)
                text += *text == '\\' && text[1];
            text += *text != '\0';
        } else {
            text += odd ? odd : 1 + strcspn(text + 1, "\"NI-");
        }
        sl_buffer_append(copy, odd ? "null" : start, odd ? 4 : (size_t)(text - start));
    }
}

/* Several documents in a row, as in JSON Lines, become one array. */
static starling_status parse(json_file *json, const char *text, size_t size, starling_error *err)
{
    json->root = json_array();
    for (size_t at = 0; at < size; at += strspn(text + at, " \t\r\n")) {
        json_error_t fault;
        json_t *document = json_loadb(text + at, size - at, JSON_DISABLE_EOF_CHECK, &fault);
        if (!document) {
            while (at--)
                fault.line += text[at] == '\n';
            return sl_fail(err, STARLING_BAD_INPUT, "damaged JSON: line %d: %s", fault.line,
                           fault.text);
        }
        if (json_array_append_new(json->root, document))
            return sl_out_of_memory(err);
        at += (size_t)fault.position;
    }
    return STARLING_OK;
}

/* The first member that is a column of plain values, as an array or by the rows' numbers. */
static json_t *first_column(json_t *object)
{
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        json_t *member = json_object_iter_value(at);
        void *first = json_object_iter(member);
        const char *label = first ? json_object_iter_key(first) : "";
        if (is_plain(json_array_get(member, 0)) || (*label && !label[strspn(label, "0123456789")] &&
                                                    is_plain(json_object_iter_value(first))))
            return member;
    }
    return NULL;
}

static size_t length_of(const json_t *column)
{
    return json_is_array(column) ? json_array_size(column) : json_object_size(column);
}

static bool is_column(const json_t *member, const json_t *first)
{
    return json_typeof(member) == json_typeof(first) && length_of(member) == length_of(first);
}

static json_shape shape_of(json_t *value, bool in_records)
{
    if (json_is_array(value))
        return json_is_object(json_array_get(value, 0)) ? RECORDS : NO_TABLE;
    if (json_is_string(json_array_get(json_object_get(value, "columns"), 0)) &&
        json_is_array(json_object_get(value, "data")))
        return SPLIT;
    json_t *first = first_column(value);
    size_t columns = 0;
    for (void *at = json_object_iter(value); first && at; at = json_object_iter_next(value, at))
        columns += is_column(json_object_iter_value(at), first);
    if (columns >= 2)
        return COLUMNS;
    return in_records ? NO_TABLE : RECORD;
}

/* Adds `node` and all within it, but keeps none that neither is a table nor holds one. */
/* NOLINTNEXTLINE(misc-no-recursion): to MAX_DEPTH */
static void walk(sl_open_table *self, json_node node, bool in_records, int depth)
{
    json_file *json = self->state;
    if (is_plain(node.value) || depth > MAX_DEPTH)
        return;
    self->failed |=
        !sl_reserve((void *)&json->nodes, &json->capacity, self->count + 1, sizeof node);
    if (self->failed)
        return;
    size_t own = self->count++;
    node.shape = shape_of(node.value, in_records);
    json->nodes[own] = node;
    for (size_t i = 0; i < json_array_size(node.value); i++)
        walk(self, (json_node){json_array_get(node.value, i), .parent = own, .index = i},
             node.shape == RECORDS, depth + 1);
    const json_t *first = node.shape == COLUMNS ? first_column(node.value) : NULL;
    for (void *at = json_object_iter(node.value); at && node.shape != SPLIT;
         at = json_object_iter_next(node.value, at)) {
        json_t *member = json_object_iter_value(at);
        if (!first || !is_column(member, first) || json_is_object(json_array_get(member, 0)))
            walk(self, (json_node){member, .parent = own, .name = json_object_iter_key(at)},
                 in_records, depth + 1);
    }
    self->count -= node.shape == NO_TABLE && self->count == own + 1;
}

static starling_status open_json(sl_open_table *self, starling_error *err)
{
    json_file *json = self->state;
    SL_TRY(sl_source_read_all(&self->source, MAX_JSON_BYTES, err));
    sl_buffer text = {0};
    copy_as_standard(self->source.cursor.at, &text);
    sl_buffer_free(&self->source.window);
    starling_status status =
        text.failed ? sl_out_of_memory(err) : parse(json, sl_buffer_string(&text), text.size, err);
    sl_buffer_free(&text);
    SL_TRY(status);
    json_t *top = json_array_size(json->root) == 1 ? json_array_get(json->root, 0) : json->root;
    walk(self, (json_node){top, .parent = NO_PARENT}, false, 0);
    json->positions = json_object();
    return self->failed || !json->positions ? sl_out_of_memory(err) : STARLING_OK;
}

static sl_file_cell cell_of(const json_t *value)
{
    if (json_is_string(value) && *json_string_value(value))
        return (sl_file_cell){SL_HOLDS_TEXT, .text = json_string_value(value)};
    if (json_is_real(value))
        return (sl_file_cell){SL_HOLDS_NUMBER, .number = json_real_value(value)};
    if (json_is_integer(value) || json_is_boolean(value))
        return (sl_file_cell){SL_HOLDS_INTEGER,
                              .integer = json_is_true(value) ? 1 : json_integer_value(value)};
    return (sl_file_cell){0};
}

typedef void member_visitor(sl_open_table *self, const char *name, const json_t *value);

/* Visits an object's plain members, and before them those of its objects that `inner` names, or of
 * all its objects if `inner` is "". */
static void each_member(sl_open_table *self, json_t *object, const char *inner,
                        member_visitor *visit)
{
    const char *name, *inner_name;
    json_t *member, *inner_member;
    json_object_foreach(object, name, member)
    {
        if (inner && (!*inner || strcmp(name, inner) == 0))
            json_object_foreach(member, inner_name, inner_member)
            {
                if (is_plain(inner_member))
                    visit(self, inner_name, inner_member);
            }
    }
    json_object_foreach(object, name, member)
    {
        if (is_plain(member))
            visit(self, name, member);
    }
}

static void add_column(sl_open_table *self, const char *name, const json_t *value)
{
    (void)value;
    json_t *positions = ((json_file *)self->state)->positions;
    if (json_object_get(positions, name) || self->file.column_count > SL_MAX_COLUMNS)
        return;
    self->failed |= json_object_set_new(positions, name,
                                        json_integer((json_int_t)self->file.column_count)) != 0;
    sl_table_add_column(self, name, NULL);
}

static void add_key(sl_open_table *self, const char *name, const json_t *value)
{
    char scratch[SL_CELL_SCRATCH];
    sl_file_cell cell = cell_of(value);
    sl_table_add_key(self, name, sl_file_cell_text(&cell, scratch));
}

static void set_cell(sl_open_table *self, const char *name, const json_t *value)
{
    const json_t *position = json_object_get(((json_file *)self->state)->positions, name);
    sl_file_column *column = position ? &self->file.columns[json_integer_value(position)] : NULL;
    if (column && !column->skipped)
        column->cell = cell_of(value);
}

/* From the top down, so that the nearer of two keys holds. */
/* NOLINTNEXTLINE(misc-no-recursion): to MAX_DEPTH */
static void describe_place(sl_open_table *self, const json_node *node)
{
    if (node->parent != NO_PARENT) {
        describe_place(self, ((json_file *)self->state)->nodes + node->parent);
        char *place = self->file.place;
        size_t used = strlen(place), room = sizeof self->file.place - used;
        if (node->name)
            snprintf(place + used, room, "%s%s", used ? "/" : "", node->name);
        else
            snprintf(place + used, room, "%s%zu", used ? "/" : "", node->index + 1);
    }
    each_member(self, node->value, "meta", add_key);
}

static starling_status describe(sl_open_table *self, size_t table, starling_error *err)
{
    (void)err;
    json_file *json = self->state;
    const json_node *node = &json->nodes[table];
    json_t *value = node->value, *names = json_object_get(value, "columns");
    json_object_clear(json->positions);
    if (node->shape == NO_TABLE)
        return STARLING_OK;
    describe_place(self, node);
    if (node->shape == RECORD)
        each_member(self, value, NULL, add_column);
    for (size_t i = 0; node->shape == RECORDS && i < json_array_size(value); i++)
        each_member(self, json_array_get(value, i), "", add_column);
    for (size_t i = 0; node->shape == SPLIT && i < json_array_size(names); i++)
        sl_table_add_column(self, json_string_value(json_array_get(names, i)), NULL);
    json_t *first = node->shape == COLUMNS ? first_column(value) : NULL;
    for (void *at = json_object_iter(value); first && at; at = json_object_iter_next(value, at))
        if (is_column(json_object_iter_value(at), first))
            add_column(self, json_object_iter_key(at), NULL);
    json->label = json_object_iter(first);
    return STARLING_OK;
}

static starling_status next_row(sl_open_table *self, sl_row_outcome *outcome, starling_error *err)
{
    json_file *json = self->state;
    sl_table_file *file = &self->file;
    json_shape shape = json->nodes[self->table].shape;
    json_t *table = json->nodes[self->table].value;
    json_t *rows = shape == COLUMNS ? first_column(table)
                   : shape == SPLIT ? json_object_get(table, "data")
                                    : table;
    size_t row = file->row_number++;
    if (row >= (shape == RECORD ? 1 : length_of(rows))) {
        *outcome = SL_ROW_END;
        return STARLING_OK;
    }
    json_t *record = shape == RECORD ? table : json_array_get(rows, row);
    for (size_t i = 0; i < file->column_count; i++) {
        json_t *column = shape == COLUMNS ? json_object_get(table, file->columns[i].name) : NULL;
        json_t *value = shape == SPLIT ? json_array_get(record, i)
                        : json->label  ? json_object_get(column, json_object_iter_key(json->label))
                                       : json_array_get(column, row);
        file->columns[i].cell = cell_of(file->columns[i].skipped ? NULL : value);
    }
    if (json->label)
        json->label = json_object_iter_next(rows, json->label);
    if (shape == SPLIT && json_array_size(record) != file->column_count)
        sl_table_wrong_width(json_array_size(record), file->column_count, outcome, err);
    if (shape == RECORDS && !json_is_object(record)) {
        *outcome = SL_ROW_BAD;
        sl_error_set(err, STARLING_BAD_INPUT, "is not a JSON object");
    }
    if (shape == RECORDS || shape == RECORD)
        each_member(self, record, shape == RECORDS ? "" : NULL, set_cell);
    return STARLING_OK;
}

static void close_json(sl_open_table *self)
{
    json_file *json = self->state;
    json_decref(json->root);
    json_decref(json->positions);
    free(json->nodes);
}

const sl_table_format sl_json_format = {.name = "JSON",
                                        .row_word = "row",
                                        .state_size = sizeof(json_file),
                                        .recognises = is_json,
                                        .open = open_json,
                                        .describe = describe,
                                        .next_row = next_row,
                                        .close = close_json};
