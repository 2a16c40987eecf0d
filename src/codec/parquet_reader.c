#include "codec/duckdb.h"
#include "codec/parquet.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_DEPTH = 32, INLINE_TEXT_BYTES = 12 };

struct sl_parquet {
    sl_duckdb duck;
    int descriptor;
    sl_parquet_column root;
    bool started;
    sl_duck_result rows;
    void *chunk;
};

/* DuckDB keeps a short text in place of the prefix and the pointer. */
typedef struct {
    uint32_t size;
    uint8_t prefix[4];
    const uint8_t *data;
} stored_text;

static sl_parquet_kind kind_of(int type)
{
    if (type >= SL_DUCK_INT8 && type <= SL_DUCK_UINT64)
        return SL_PARQUET_INTEGER;
    switch (type) {
    case SL_DUCK_BOOLEAN:
        return SL_PARQUET_BOOLEAN;
    case SL_DUCK_FLOAT:
        return SL_PARQUET_FLOAT;
    case SL_DUCK_DOUBLE:
        return SL_PARQUET_DOUBLE;
    case SL_DUCK_VARCHAR:
        return SL_PARQUET_TEXT;
    case SL_DUCK_BLOB:
        return SL_PARQUET_BYTES;
    case SL_DUCK_LIST:
    case SL_DUCK_MAP:
        return SL_PARQUET_LIST;
    case SL_DUCK_STRUCT:
        return SL_PARQUET_STRUCT;
    default:
        return SL_PARQUET_OTHER;
    }
}

static bool add_children(sl_parquet_column *column, size_t count)
{
    column->children = calloc(count + 1, sizeof *column->children);
    column->child_count = column->children ? count : 0;
    return column->children != NULL;
}

/* Consumes `type`. False if memory runs out. */
static bool describe(const sl_duckdb *duck, sl_parquet_column *column, const char *name, void *type,
                     int depth)
{
    column->name = strdup(name ? name : "");
    column->stored_as = duck->get_type_id(type);
    column->kind = depth < MAX_DEPTH ? kind_of(column->stored_as) : SL_PARQUET_OTHER;
    bool made = column->name != NULL;
    if (made && column->kind == SL_PARQUET_LIST) {
        made = add_children(column, 1) &&
               describe(duck, column->children, "", duck->list_type_child_type(type), depth + 1);
    } else if (made && column->kind == SL_PARQUET_STRUCT) {
        made = add_children(column, duck->struct_type_child_count(type));
        for (size_t i = 0; made && i < column->child_count; i++) {
            char *child = duck->struct_type_child_name(type, i);
            made = describe(duck, &column->children[i], child,
                            duck->struct_type_child_type(type, i), depth + 1);
            duck->free(child);
        }
    }
    duck->destroy_logical_type(&type);
    return made;
}

static void free_column(sl_parquet_column *column)
{
    for (size_t i = 0; i < column->child_count; i++)
        free_column(&column->children[i]);
    free(column->children);
    free(column->name);
}

/* Ends `sql` with " FROM function(the file) rest", runs it and frees it. */
static starling_status query_file(sl_parquet *file, sl_buffer *sql, const char *function,
                                  const char *rest, sl_duck_result *result, starling_error *err)
{
    sl_buffer_printf(sql, " FROM %s(", function);
    sl_duckdb_name_file(sql, file->descriptor);
    sl_buffer_printf(sql, ") %s", rest);
    starling_status status = sl_duckdb_query(&file->duck, sql, result, err);
    sl_buffer_free(sql);
    return status;
}

static starling_status read_schema(sl_parquet *file, starling_error *err)
{
    const sl_duckdb *duck = &file->duck;
    sl_duck_result empty;
    starling_status status =
        query_file(file, &(sl_buffer){0}, "read_parquet", "LIMIT 0", &empty, err);
    file->root.kind = SL_PARQUET_STRUCT;
    bool made = status != STARLING_OK || add_children(&file->root, duck->column_count(&empty));
    for (size_t i = 0; made && i < file->root.child_count; i++) {
        sl_parquet_column *column = &file->root.children[i];
        made = describe(duck, column, duck->column_name(&empty, i),
                        duck->column_logical_type(&empty, i), 0);
        if (column->kind == SL_PARQUET_OTHER) { /* see start_rows */
            column->stored_as =
                column->stored_as == SL_DUCK_DECIMAL ? SL_DUCK_DOUBLE : SL_DUCK_VARCHAR;
            column->kind = kind_of(column->stored_as);
        }
    }
    duck->destroy_result(&empty);
    return made ? status : sl_out_of_memory(err);
}

starling_status sl_parquet_open(int descriptor, sl_parquet **file, starling_error *err)
{
    sl_parquet *self = calloc(1, sizeof *self);
    if (!self)
        return sl_out_of_memory(err);
    self->descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    starling_status status = self->descriptor < 0
                                 ? sl_fail(err, STARLING_IO_ERROR, "%s", strerror(errno))
                                 : sl_duckdb_open(&self->duck, err);
    if (status == STARLING_OK)
        status = read_schema(self, err);
    if (status != STARLING_OK) {
        sl_parquet_close(self);
        return status;
    }
    *file = self;
    return STARLING_OK;
}

void sl_parquet_close(sl_parquet *file)
{
    if (!file)
        return;
    if (file->started) {
        file->duck.destroy_data_chunk(&file->chunk);
        file->duck.destroy_result(&file->rows);
    }
    sl_duckdb_close(&file->duck);
    if (file->descriptor >= 0)
        close(file->descriptor);
    free_column(&file->root);
    free(file);
}

sl_parquet_column *sl_parquet_root(sl_parquet *file) { return &file->root; }

static void point_at(const sl_duckdb *duck, sl_parquet_column *column, void *vector)
{
    column->valid = duck->vector_get_validity(vector);
    if (column->kind != SL_PARQUET_STRUCT)
        column->values = duck->vector_get_data(vector);
    for (size_t i = 0; i < column->child_count; i++)
        point_at(duck, &column->children[i],
                 column->kind == SL_PARQUET_LIST ? duck->list_vector_get_child(vector)
                                                 : duck->struct_vector_get_child(vector, i));
}

starling_status sl_parquet_metadata(sl_parquet *file, const char *key, sl_buffer *value,
                                    starling_error *err)
{
    const sl_duckdb *duck = &file->duck;
    sl_buffer sql = {0};
    sl_buffer_text(&sql, "SELECT first(value) FILTER (key = encode(");
    sl_duckdb_quote(&sql, key);
    sl_buffer_text(&sql, "))");
    sl_duck_result found;
    starling_status status = query_file(file, &sql, "parquet_kv_metadata", "", &found, err);
    void *chunk = status == STARLING_OK ? duck->fetch_chunk(found) : NULL;
    if (chunk) {
        sl_parquet_column column = {.kind = SL_PARQUET_BYTES};
        point_at(duck, &column, duck->data_chunk_get_vector(chunk, 0));
        if (!sl_parquet_is_null(&column, 0)) {
            sl_bytes bytes = sl_parquet_bytes(&column, 0);
            sl_buffer_append(value, bytes.data, bytes.size);
        }
        duck->destroy_data_chunk(&chunk);
    }
    duck->destroy_result(&found);
    return value->failed ? sl_out_of_memory(err) : status;
}

/* Columns are selected by position, so that their names never become SQL. */
static starling_status start_rows(sl_parquet *file, starling_error *err)
{
    sl_buffer sql = {0};
    sl_buffer_text(&sql, "SELECT ");
    for (size_t i = 0; i < file->root.child_count; i++) {
        const sl_parquet_column *column = &file->root.children[i];
        const char *cast = column->kind == SL_PARQUET_TEXT     ? "::VARCHAR"
                           : column->kind == SL_PARQUET_DOUBLE ? "::DOUBLE"
                                                               : "";
        if (!column->skipped)
            sl_buffer_printf(&sql, "#%zu%s, ", i + 1, cast);
    }
    sl_buffer_text(&sql, "true"); /* there may be no other column */
    file->started = true;
    return query_file(file, &sql, "read_parquet", "", &file->rows, err);
}

starling_status sl_parquet_next(sl_parquet *file, size_t *rows, starling_error *err)
{
    const sl_duckdb *duck = &file->duck;
    *rows = 0;
    if (!file->started)
        SL_TRY(start_rows(file, err));
    duck->destroy_data_chunk(&file->chunk);
    file->chunk = duck->fetch_chunk(file->rows);
    if (!file->chunk) {
        const char *fault = duck->result_error(&file->rows);
        return fault ? sl_duckdb_fault(fault, err) : STARLING_OK;
    }
    *rows = duck->data_chunk_get_size(file->chunk);
    for (size_t i = 0, position = 0; i < file->root.child_count; i++)
        if (!file->root.children[i].skipped)
            point_at(duck, &file->root.children[i],
                     duck->data_chunk_get_vector(file->chunk, position++));
    return STARLING_OK;
}

const sl_parquet_column *sl_parquet_child(const sl_parquet_column *parent, const char *name)
{
    for (size_t i = 0; i < parent->child_count; i++)
        if (strcmp(parent->children[i].name, name) == 0)
            return &parent->children[i];
    return NULL;
}

int64_t sl_parquet_integer(const sl_parquet_column *column, size_t at)
{
    switch (column->stored_as) {
    case SL_DUCK_INT8:
        return ((const int8_t *)column->values)[at];
    case SL_DUCK_BOOLEAN:
    case SL_DUCK_UINT8:
        return ((const uint8_t *)column->values)[at];
    case SL_DUCK_INT16:
        return ((const int16_t *)column->values)[at];
    case SL_DUCK_UINT16:
        return ((const uint16_t *)column->values)[at];
    case SL_DUCK_INT32:
        return ((const int32_t *)column->values)[at];
    case SL_DUCK_UINT32:
        return ((const uint32_t *)column->values)[at];
    default:
        return ((const int64_t *)column->values)[at];
    }
}

double sl_parquet_number(const sl_parquet_column *column, size_t at)
{
    if (column->kind == SL_PARQUET_DOUBLE)
        return ((const double *)column->values)[at];
    if (column->kind == SL_PARQUET_FLOAT)
        return ((const float *)column->values)[at];
    if (column->stored_as == SL_DUCK_UINT64)
        return (double)((const uint64_t *)column->values)[at];
    return (double)sl_parquet_integer(column, at);
}

sl_bytes sl_parquet_bytes(const sl_parquet_column *column, size_t at)
{
    const stored_text *text = (const stored_text *)column->values + at;
    const uint8_t *in_place = (const uint8_t *)text + offsetof(stored_text, prefix);
    return (sl_bytes){text->size <= INLINE_TEXT_BYTES ? in_place : text->data, text->size};
}

sl_parquet_span sl_parquet_items(const sl_parquet_column *column, size_t at)
{
    return ((const sl_parquet_span *)column->values)[at];
}
