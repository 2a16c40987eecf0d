/* The row is a virtual table, so only the columns that the condition needs are looked at. */
#include "select/expression.h"

#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/suggest.h"
#include "survey/kept.h"
#include "table/encoding.h"

struct sl_expression {
    sqlite3_vtab table;
    sqlite3 *db;
    sqlite3_stmt *query;
    sl_schema *schema;
    const sl_result *row;
    sl_buffer cell;
    int selects;
    bool reads[SL_MAX_RESULT_COLUMNS];
};

typedef struct {
    sqlite3_vtab_cursor cursor;
    bool ended;
} row_cursor;

static int connect_row(sqlite3 *db, void *expression, int count, const char *const *arguments,
                       sqlite3_vtab **table, char **fault)
{
    (void)count, (void)arguments, (void)fault;
    sl_expression *self = expression;
    sqlite3_str *sql = sqlite3_str_new(db);
    for (int i = 0; i < self->schema->column_count; i++)
        sqlite3_str_appendf(sql, "%s\"%w\" %s", i ? ", " : "CREATE TABLE row (",
                            self->schema->columns[i]->flat,
                            self->schema->columns[i]->type < SL_FIELD_TEXT ? "NUMERIC" : "TEXT");
    sqlite3_str_appendall(sql, ")");
    char *text = sqlite3_str_finish(sql);
    int code = text ? sqlite3_declare_vtab(db, text) : SQLITE_NOMEM;
    sqlite3_free(text);
    *table = &self->table;
    return code;
}

static int plan(sqlite3_vtab *table, sqlite3_index_info *index)
{
    (void)table, (void)index;
    return SQLITE_OK;
}

static int disconnect_row(sqlite3_vtab *table) { return plan(table, NULL); }

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **cursor)
{
    (void)table;
    row_cursor *made = calloc(1, sizeof *made);
    *cursor = (sqlite3_vtab_cursor *)made;
    return made ? SQLITE_OK : SQLITE_NOMEM;
}

static int close_cursor(sqlite3_vtab_cursor *cursor)
{
    free(cursor);
    return SQLITE_OK;
}

static int rewind_cursor(sqlite3_vtab_cursor *cursor, int index, const char *name, int count,
                         sqlite3_value **values)
{
    (void)index, (void)name, (void)count, (void)values;
    ((row_cursor *)cursor)->ended = false;
    return SQLITE_OK;
}

static int advance(sqlite3_vtab_cursor *cursor)
{
    ((row_cursor *)cursor)->ended = true;
    return SQLITE_OK;
}

static int has_ended(sqlite3_vtab_cursor *cursor) { return ((row_cursor *)cursor)->ended; }

static int give_cell(sqlite3_vtab_cursor *cursor, sqlite3_context *answer, int column)
{
    sl_expression *self = (sl_expression *)cursor->pVtab;
    const sl_field *field = self->schema->columns[column];
    sl_value value = sl_field_get(field, self->row);
    if (value.null)
        return SQLITE_OK;
    if (sl_field_is_integer(field)) {
        sqlite3_result_int64(answer, value.integer);
    } else if (sl_field_is_number(field)) {
        sqlite3_result_double(answer, value.number);
    } else {
        sl_buffer_clear(&self->cell);
        sl_column_text(&self->cell, field, value.text);
        sqlite3_result_text(answer, sl_buffer_string(&self->cell), -1, SQLITE_TRANSIENT);
    }
    return self->cell.failed ? SQLITE_NOMEM : SQLITE_OK;
}

static int give_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *rowid)
{
    (void)cursor;
    *rowid = 1;
    return SQLITE_OK;
}

static const sqlite3_module one_row = {.xConnect = connect_row,
                                       .xBestIndex = plan,
                                       .xDisconnect = disconnect_row,
                                       .xOpen = open_cursor,
                                       .xClose = close_cursor,
                                       .xFilter = rewind_cursor,
                                       .xNext = advance,
                                       .xEof = has_ended,
                                       .xColumn = give_cell,
                                       .xRowid = give_rowid};

/* A second SELECT would see one row where its author expects them all. */
static int authorize(void *expression, int action, const char *table, const char *column,
                     const char *database, const char *trigger)
{
    (void)database, (void)trigger;
    sl_expression *self = expression;
    if (action == SQLITE_SELECT)
        return self->selects++ ? SQLITE_DENY : SQLITE_OK;
    if (action != SQLITE_READ || strcmp(table, "row") != 0)
        return action == SQLITE_FUNCTION ? SQLITE_OK : SQLITE_DENY;
    for (int i = 0; i < self->schema->column_count; i++)
        self->reads[i] |= strcmp(self->schema->columns[i]->flat, column) == 0;
    return strcmp(column, "ROWID") == 0 ? SQLITE_DENY : SQLITE_OK;
}

starling_status sl_refuse_column(const sl_schema *schema, const char *name, starling_error *err)
{
    const sl_field *known = sl_schema_column(schema, name);
    if (known)
        return sl_fail(err, STARLING_BAD_ARGUMENT, "these results lack the column %s%s%s", name,
                       known->column_group ? ", which is of the group " : "",
                       known->column_group ? known->column_group->name : "");
    if (schema->kind == SL_ROWS_ALERTS && sl_can_keep(name))
        return sl_fail(err, STARLING_BAD_ARGUMENT,
                       "%s is a field of the packets, and a column only with `enrich --keep %s`",
                       name, name);
    sl_suggestion near = {.typed = name};
    for (int i = 0; i < schema->column_count; i++)
        if (!schema->columns[i]->absent)
            sl_suggestion_offer(&near, schema->columns[i]->flat);
    if (near.best)
        return sl_fail(err, STARLING_BAD_ARGUMENT, "no column is named %s; did you mean %s?", name,
                       near.best);
    return sl_fail(err, STARLING_BAD_ARGUMENT,
                   "no column is named %s; `starling fields` lists them", name);
}

static starling_status refuse(const sl_expression *self, const char *sql, starling_error *err)
{
    static const char unknown[] = "no such column: ";
    const char *cause = sqlite3_errmsg(self->db);
    if (strncmp(cause, unknown, strlen(unknown)) == 0) {
        const char *name = cause + strlen(unknown);
        if (*name != '"')
            return sl_refuse_column(self->schema, name, err);
        return sl_fail(err, STARLING_BAD_ARGUMENT,
                       "no column is named %.*s\"; put text in 'single quotes'",
                       (int)strcspn(name + 1, "\"") + 1, name);
    }
    if (sqlite3_errcode(self->db) == SQLITE_AUTH || strstr(cause, "misuse of"))
        return sl_fail(err, STARLING_BAD_ARGUMENT,
                       "a condition sees one row at a time, so it takes no SELECT, sum or count");
    int offset = sqlite3_error_offset(self->db);
    if (offset >= 0 && (size_t)offset + 1 == strlen(sql))
        return sl_fail(err, STARLING_BAD_ARGUMENT, "the condition is incomplete");
    return sl_fail(err, STARLING_BAD_ARGUMENT, "%s", cause);
}

static starling_status open_database(sl_expression *self, starling_error *err)
{
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
    /* Were "text" allowed, a mistyped "column" would pass as text. */
    if (sqlite3_open_v2(":memory:", &self->db, flags, NULL) != SQLITE_OK ||
        sqlite3_db_config(self->db, SQLITE_DBCONFIG_DQS_DML, 0, NULL) != SQLITE_OK ||
        sqlite3_create_module(self->db, "row", &one_row, self) != SQLITE_OK ||
        sqlite3_exec(self->db, "SELECT 1 FROM row WHERE 0", NULL, NULL, NULL) != SQLITE_OK)
        return sl_fail(err, STARLING_BAD_INPUT, "%s", sqlite3_errmsg(self->db));
    sqlite3_limit(self->db, SQLITE_LIMIT_LENGTH, SL_MAX_EXPRESSION_BYTES);
    sqlite3_set_authorizer(self->db, authorize, self);
    return STARLING_OK;
}

static starling_status compile(sl_expression *self, const char *text, starling_error *err)
{
    size_t length = strlen(text);
    while (length && strchr("; \t\r\n", text[length - 1]))
        length--;
    if (length > SL_MAX_EXPRESSION_BYTES)
        return sl_fail(err, STARLING_BAD_ARGUMENT, "the condition is over the limit of %d MiB",
                       SL_MAX_EXPRESSION_BYTES >> 20);
    SL_TRY(open_database(self, err));
    sl_buffer sql = {0};
    sl_buffer_printf(&sql, "SELECT 1 FROM row WHERE (%.*s\n)", (int)length, text);
    const char *rest = "";
    starling_status status = STARLING_OK;
    if (sql.failed)
        status = sl_out_of_memory(err);
    else if (sqlite3_prepare_v2(self->db, sl_buffer_string(&sql), -1, &self->query, &rest))
        status = refuse(self, sl_buffer_string(&sql), err);
    else if (*rest)
        status = sl_fail(err, STARLING_BAD_ARGUMENT, "it must be one condition, with no ;");
    sl_buffer_free(&sql);
    /* A statement is compiled again if SQLite finds cause, and has passed once. */
    sqlite3_set_authorizer(self->db, NULL, NULL);
    for (int i = 0; status == STARLING_OK && i < self->schema->column_count; i++)
        if (self->reads[i] && self->schema->columns[i]->absent)
            status = sl_refuse_column(self->schema, self->schema->columns[i]->flat, err);
    return status;
}

static starling_status compile_file(sl_expression *self, const char *path, starling_error *err)
{
    sl_buffer text = {0};
    starling_status status =
        sl_read_text_file(&text, path, (size_t)4 * SL_MAX_EXPRESSION_BYTES, err);
    if (status == STARLING_OK && (status = compile(self, sl_buffer_string(&text), err)))
        sl_error_prefix(err, "%s", path);
    sl_buffer_free(&text);
    return status;
}

starling_status sl_expression_new(const char *text, const sl_schema *schema,
                                  sl_expression **expression, starling_error *err)
{
    sl_expression *self = calloc(1, sizeof *self);
    if (!self)
        return sl_out_of_memory(err);
    starling_status status = sl_schema_copy(schema, &self->schema, err);
    if (status == STARLING_OK)
        status = text[0] == '@' ? compile_file(self, text + 1, err) : compile(self, text, err);
    if (status == STARLING_OK) {
        *expression = self;
        return status;
    }
    sl_expression_free(self);
    return sl_wrap(err, status, "--where");
}

void sl_expression_free(sl_expression *expression)
{
    if (!expression)
        return;
    sqlite3_finalize(expression->query);
    sqlite3_close(expression->db);
    sl_schema_free(expression->schema);
    sl_buffer_free(&expression->cell);
    free(expression);
}

bool sl_expression_reads(const sl_expression *expression, const char *column)
{
    for (int i = 0; i < expression->schema->column_count; i++)
        if (expression->reads[i] && strcasecmp(expression->schema->columns[i]->flat, column) == 0)
            return true;
    return false;
}

starling_status sl_expression_test(sl_expression *expression, const sl_result *result, bool *passes,
                                   starling_error *err)
{
    expression->row = result;
    *passes = sqlite3_step(expression->query) == SQLITE_ROW;
    if (sqlite3_reset(expression->query) != SQLITE_OK)
        return sl_fail(err, STARLING_BAD_INPUT, "--where fails on %s: %s", result->object_id,
                       sqlite3_errmsg(expression->db));
    return STARLING_OK;
}
