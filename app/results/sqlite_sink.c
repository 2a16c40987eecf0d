/* Rows are appended by rowid, so only the small index of candids is written
 * out of order. */
#include "results/sqlite_sink.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/database.h"
#include "engine/options.h"

typedef struct {
    sl_sink sink;
    sl_database database;
    sl_schema *schema;
    const char *table;
    sqlite3_stmt *insert;
    sl_buffer text;
    int64_t run;
    starling_error fault; /* once set, nothing more is written */
} sqlite_sink;

static const char provenance_tables[] =
    "CREATE TABLE IF NOT EXISTS runs (run INTEGER PRIMARY KEY, format_version INTEGER, "
    "starling_version TEXT, started_at TEXT, closed_at TEXT, device TEXT, options TEXT, "
    "warning TEXT);"
    "CREATE TABLE IF NOT EXISTS models (run INTEGER, name TEXT, sha256 TEXT, path TEXT, "
    "untrained INTEGER);"
    "CREATE TABLE IF NOT EXISTS inputs (run INTEGER, path TEXT);";

#define NOW "strftime('%%Y-%%m-%%dT%%H:%%M:%%SZ')"

/* Runs and frees what sqlite3_mprintf or sqlite3_str_finish made. */
static starling_status run_text(const sqlite_sink *self, char *sql, starling_error *err)
{
    if (!sql)
        return sl_out_of_memory(err);
    starling_status status = sl_database_run(&self->database, sql, err);
    sqlite3_free(sql);
    return status;
}

static const char *sql_type(const sl_field *field)
{
    if (sl_field_is_integer(field))
        return "INTEGER";
    return sl_field_is_number(field) ? "REAL" : "TEXT";
}

/* The first column is the key. */
static starling_status create_table(const sqlite_sink *self, starling_error *err)
{
    sqlite3_str *sql = sqlite3_str_new(self->database.db);
    sqlite3_str_appendf(sql, "CREATE TABLE IF NOT EXISTS %s (", self->table);
    for (int i = 0; i < self->schema->column_count; i++) {
        const sl_field *column = self->schema->columns[i];
        sqlite3_str_appendf(sql, "\"%w\" %s%s, ", column->flat, sql_type(column),
                            i == 0 ? " UNIQUE" : "");
    }
    sqlite3_str_appendall(sql, "run INTEGER)");
    return run_text(self, sqlite3_str_finish(sql), err);
}

/* The table may come from an earlier release, or a run with other models or fields. */
static starling_status add_missing_columns(const sqlite_sink *self, starling_error *err)
{
    for (int i = 0; i < self->schema->column_count; i++) {
        const sl_field *column = self->schema->columns[i];
        if (sqlite3_table_column_metadata(self->database.db, "main", self->table, column->flat,
                                          NULL, NULL, NULL, NULL, NULL) != SQLITE_OK)
            SL_TRY(run_text(self,
                            sqlite3_mprintf("ALTER TABLE %s ADD COLUMN \"%w\" %s", self->table,
                                            column->flat, sql_type(column)),
                            err));
    }
    return STARLING_OK;
}

static starling_status record_models(const sqlite_sink *self, const sl_model_set *set,
                                     starling_error *err)
{
    for (int i = 0; i < set->count; i++) {
        const sl_model *model = &set->models[i];
        char *absolute = model->path ? realpath(model->path, NULL) : NULL;
        char *sql = sqlite3_mprintf("INSERT INTO models (run, name, sha256, path, untrained) "
                                    "VALUES (%lld, %Q, %Q, %Q, %d)",
                                    (long long)self->run, model->name, model->sha256, absolute,
                                    model->untrained);
        free(absolute);
        SL_TRY(run_text(self, sql, err));
    }
    int64_t scores;
    SL_TRY(sl_database_integer(&self->database, "SELECT count(DISTINCT lower(name)) FROM models",
                               &scores, err));
    if (scores > SL_MAX_MODELS)
        return sl_fail(err, STARLING_BAD_ARGUMENT, "%s would pass the limit of %d scores in a file",
                       self->database.path, SL_MAX_MODELS);
    return STARLING_OK;
}

static starling_status record_run(sqlite_sink *self, const sl_output_options *options,
                                  starling_error *err)
{
    const sl_engine_info *engine = options->engine;
    char *history = options->history ? realpath(options->history, NULL) : NULL;
    char *sql = sqlite3_mprintf(
        "INSERT INTO runs (format_version, starling_version, started_at, device, options, warning) "
        "VALUES (%d, %Q, " NOW ", %Q, '{\"classify\": %s, "
        "\"fit\": %s, \"forecast\": %s, \"objective\": \"%s\", \"edge_stamps\": \"%s\", "
        "\"batch_size\": %d, "
        "\"threads\": %d, \"gpu_margin_mib\": %d, \"history\": ' || json_quote(%Q) || '}', %Q)",
        SL_RESULTS_FORMAT_VERSION, STARLING_VERSION, engine->device,
        engine->models->count ? "true" : "false", engine->fits ? "true" : "false",
        engine->forecasts ? "true" : "false", sl_objective_name(engine->objective),
        sl_edge_stamps_name(engine->edge_stamps), engine->batch_size, engine->threads,
        engine->gpu_margin_mib, history, engine->untrained ? SL_UNTRAINED_WARNING : NULL);
    free(history);
    SL_TRY(run_text(self, sql, err));
    self->run = sqlite3_last_insert_rowid(self->database.db);
    for (size_t i = 0; i < options->input_count; i++) {
        char *absolute = realpath(options->inputs[i], NULL); /* a stream's name has none */
        sql = sqlite3_mprintf("INSERT INTO inputs (run, path) VALUES (%lld, %Q)",
                              (long long)self->run, absolute ? absolute : options->inputs[i]);
        free(absolute);
        SL_TRY(run_text(self, sql, err));
    }
    return record_models(self, engine->models, err);
}

static starling_status prepare_insert(sqlite_sink *self, starling_error *err)
{
    sqlite3_str *sql = sqlite3_str_new(self->database.db);
    sqlite3_str_appendf(sql, "INSERT OR REPLACE INTO %s (", self->table);
    for (int i = 0; i < self->schema->column_count; i++)
        sqlite3_str_appendf(sql, "\"%w\", ", self->schema->columns[i]->flat);
    sqlite3_str_appendall(sql, "run) VALUES (");
    for (int i = 0; i < self->schema->column_count; i++)
        sqlite3_str_appendall(sql, "?, ");
    sqlite3_str_appendf(sql, "%lld)", (long long)self->run);
    char *text = sqlite3_str_finish(sql);
    if (!text)
        return sl_out_of_memory(err);
    starling_status status = sl_database_prepare(&self->database, text, &self->insert, err);
    sqlite3_free(text);
    return status;
}

/* SQLite reports a folder that cannot be written as a file that does not exist. */
static starling_status check_folder(const char *path, starling_error *err)
{
    char *copy = strdup(path);
    if (!copy)
        return sl_out_of_memory(err);
    int cause = access(dirname(copy), W_OK) == 0 ? 0 : errno;
    free(copy);
    if (cause)
        return sl_fail(err, STARLING_IO_ERROR, "%s: cannot write in its folder: %s", path,
                       strerror(cause));
    return STARLING_OK;
}

static bool take_key(void *context, sqlite3_stmt *row)
{
    const sl_resumer *resume = context;
    const char *object_id = (const char *)sqlite3_column_text(row, 1);
    return resume->skip(resume->context, sqlite3_column_int64(row, 0), object_id ? object_id : "");
}

static starling_status list_keys(const sqlite_sink *self, sl_resumer resume, starling_error *err)
{
    const char *sql = self->schema->kind == SL_ROWS_FITS ? "SELECT 0, object_id FROM fits"
                                                         : "SELECT candid, NULL FROM alerts";
    return sl_database_each_row(&self->database, sql, take_key, &resume, err);
}

/* One transaction makes the tables, so a file is always either empty or recognisably starling's.
 * The write-ahead log then lets other programs read during the run. It is copied back every
 * 8 MiB, a pause that the pipeline's spare batches cover. */
static starling_status start(sqlite_sink *self, const sl_output_options *options,
                             starling_error *err)
{
    SL_TRY(check_folder(options->path, err));
    SL_TRY(sl_database_open(&self->database, options->path, true, err));
    SL_TRY(run_text(self,
                    sqlite3_mprintf("PRAGMA page_size = 16384; PRAGMA cache_size = -32768;"
                                    "PRAGMA synchronous = FULL; PRAGMA secure_delete = OFF;"
                                    "PRAGMA wal_autocheckpoint = 512; BEGIN IMMEDIATE;"
                                    "PRAGMA application_id = %d; PRAGMA user_version = %d; %s",
                                    SL_RESULTS_APPLICATION_ID, SL_RESULTS_FORMAT_VERSION,
                                    provenance_tables),
                    err));
    SL_TRY(create_table(self, err));
    SL_TRY(add_missing_columns(self, err));
    SL_TRY(record_run(self, options, err));
    SL_TRY(sl_database_run(&self->database, "COMMIT; PRAGMA journal_mode = WAL", err));
    if (options->resume.skip)
        SL_TRY(list_keys(self, options->resume, err));
    return prepare_insert(self, err);
}

static int bind(sqlite_sink *self, int parameter, const sl_field *field, sl_value value)
{
    if (value.null)
        return SQLITE_OK; /* every parameter was cleared */
    if (sl_field_is_number(field))
        return sqlite3_bind_double(self->insert, parameter, value.number);
    if (sl_field_is_integer(field))
        return sqlite3_bind_int64(self->insert, parameter, value.integer);
    sl_buffer_clear(&self->text);
    sl_column_text(&self->text, field, value.text);
    if (self->text.failed)
        return SQLITE_NOMEM;
    return sqlite3_bind_text(self->insert, parameter, sl_buffer_string(&self->text),
                             (int)self->text.size, SQLITE_TRANSIENT);
}

static starling_status insert_rows(sqlite_sink *self, const sl_result *results, size_t count,
                                   starling_error *err)
{
    if (count > 0 && sqlite3_get_autocommit(self->database.db))
        SL_TRY(sl_database_run(&self->database, "BEGIN IMMEDIATE", err));
    for (size_t row = 0; row < count; row++) {
        sqlite3_clear_bindings(self->insert);
        for (int i = 0; i < self->schema->column_count; i++) {
            const sl_field *column = self->schema->columns[i];
            if (bind(self, i + 1, column, sl_field_get(column, &results[row])) != SQLITE_OK)
                return sl_out_of_memory(err);
        }
        if (sqlite3_step(self->insert) != SQLITE_DONE)
            return sl_database_fault(&self->database, err);
        sqlite3_reset(self->insert);
    }
    return STARLING_OK;
}

static starling_status write_rows(sl_sink *sink, const sl_alert *alerts, const sl_result *results,
                                  size_t count, starling_error *err)
{
    sqlite_sink *self = (sqlite_sink *)sink;
    (void)alerts;
    if (self->fault.status == STARLING_OK)
        insert_rows(self, results, count, &self->fault);
    return sl_pass_on(err, &self->fault);
}

static starling_status flush(sl_sink *sink, starling_error *err)
{
    sqlite_sink *self = (sqlite_sink *)sink;
    if (self->fault.status == STARLING_OK && !sqlite3_get_autocommit(self->database.db))
        sl_database_run(&self->database, "COMMIT", &self->fault);
    return sl_pass_on(err, &self->fault);
}

static starling_status close_sink(sl_sink *sink, starling_error *err)
{
    sqlite_sink *self = (sqlite_sink *)sink;
    sqlite3_finalize(self->insert);
    if (self->fault.status == STARLING_OK && flush(sink, NULL) == STARLING_OK &&
        run_text(self,
                 sqlite3_mprintf("UPDATE runs SET closed_at = " NOW " WHERE run = %lld",
                                 (long long)self->run),
                 &self->fault) == STARLING_OK) {
        /* Without its log any program opens the file in a read-only folder. This fails, and no
         * harm is done, while another has it open. */
        sl_database_run(&self->database, "PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE",
                        NULL);
    }
    starling_status status = sl_pass_on(err, &self->fault);
    sqlite3_close(self->database.db);
    sl_buffer_free(&self->text);
    sl_schema_free(self->schema);
    free(self);
    return status;
}

starling_status sl_sqlite_sink_open(const sl_output_options *options, sl_schema *schema,
                                    sl_sink **sink, starling_error *err)
{
    sqlite_sink *self = calloc(1, sizeof *self);
    if (!self) {
        sl_schema_free(schema);
        return sl_out_of_memory(err);
    }
    self->sink = (sl_sink){write_rows, flush, close_sink};
    self->schema = schema;
    self->table = sl_row_kinds[schema->kind].table;
    if (start(self, options, &self->fault) != STARLING_OK)
        return close_sink(&self->sink, err);
    *sink = &self->sink;
    return STARLING_OK;
}
