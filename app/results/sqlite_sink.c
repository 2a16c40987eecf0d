/* Rows are appended by rowid, so only the small index of candids is written out of order. The
 * caller packs them, one thread inserts them, and another copies the log back. */
#include "results/sqlite_sink.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "engine/options.h"
#include "results/checkpoints.h"
#include "results/row_feed.h"

enum { QUEUED_MIB = 32, LONGEST_TRANSACTION_MS = 400 };

typedef struct {
    sl_sink sink;
    sl_database database;
    sl_schema *schema;
    const char *table;
    sqlite3_stmt *insert;
    sl_row_feed *feed;
    sl_checkpoints checkpoints;
    bool repeatable;
    bool replaces, abandoned;          /* all is then one transaction, which may be taken back */
    bool created;                      /* there was no file before */
    bool bound[SL_MAX_RESULT_COLUMNS]; /* the parameter is not null */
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

static starling_status create_table(const sqlite_sink *self, starling_error *err)
{
    sqlite3_str *sql = sqlite3_str_new(self->database.db);
    sqlite3_str_appendf(sql, "CREATE TABLE IF NOT EXISTS %s (", self->table);
    for (int i = 0; i < self->schema->column_count; i++) {
        const sl_field *column = self->schema->columns[i];
        bool is_key = strcmp(column->flat, sl_row_kinds[self->schema->kind].key) == 0;
        sqlite3_str_appendf(sql, "\"%w\" %s%s, ", column->flat, sql_type(column),
                            is_key ? " UNIQUE" : "");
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

static starling_status record_engine(sqlite_sink *self, const sl_output_options *options,
                                     starling_error *err)
{
    const sl_engine_info *engine = options->engine;
    char *history = options->history ? realpath(options->history, NULL) : NULL;
    char *sql = sqlite3_mprintf(
        "INSERT INTO runs (format_version, starling_version, started_at, device, options, warning) "
        "VALUES (%d, %Q, " NOW ", %Q, '{\"classify\": %s, "
        "\"fit\": %s, \"forecast\": %s, \"objective\": \"%s\", \"edge_stamps\": \"%s\", "
        "\"boom\": \"%s\", \"public_only\": %s, \"batch_size\": %d, "
        "\"threads\": %d, \"gpu_margin_mib\": %d, \"history\": ' || json_quote(%Q) || '}', %Q)",
        SL_RESULTS_FORMAT_VERSION, STARLING_VERSION, engine->device,
        engine->models->count ? "true" : "false", engine->fits ? "true" : "false",
        engine->forecasts ? "true" : "false", sl_objective_name(engine->objective),
        sl_edge_stamps_name(engine->edge_stamps), sl_boom_version_names[engine->boom],
        options->public_only ? "true" : "false", engine->batch_size, engine->threads,
        engine->gpu_margin_mib, history, engine->untrained ? SL_UNTRAINED_WARNING : NULL);
    free(history);
    SL_TRY(run_text(self, sql, err));
    self->run = sqlite3_last_insert_rowid(self->database.db);
    return record_models(self, engine->models, err);
}

/* Of rows from other result files, only the names of the scores are known. */
static starling_status record_selection(sqlite_sink *self, starling_error *err)
{
    SL_TRY(run_text(self,
                    sqlite3_mprintf("INSERT INTO runs (format_version, starling_version, "
                                    "started_at) VALUES (%d, %Q, " NOW ")",
                                    SL_RESULTS_FORMAT_VERSION, STARLING_VERSION),
                    err));
    self->run = sqlite3_last_insert_rowid(self->database.db);
    for (int i = 0; i < self->schema->model_count; i++)
        SL_TRY(run_text(self,
                        sqlite3_mprintf("INSERT INTO models (run, name) VALUES (%lld, %Q)",
                                        (long long)self->run, self->schema->models[i]),
                        err));
    return STARLING_OK;
}

static starling_status record_run(sqlite_sink *self, const sl_output_options *options,
                                  starling_error *err)
{
    SL_TRY(options->engine ? record_engine(self, options, err) : record_selection(self, err));
    for (size_t i = 0; i < options->input_count; i++) {
        char *absolute = realpath(options->inputs[i], NULL); /* a stream's name has none */
        char *sql = sqlite3_mprintf("INSERT INTO inputs (run, path) VALUES (%lld, %Q)",
                                    (long long)self->run, absolute ? absolute : options->inputs[i]);
        free(absolute);
        SL_TRY(run_text(self, sql, err));
    }
    return STARLING_OK;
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

static starling_status insert_row(sqlite_sink *self, const sl_packed_row *row, starling_error *err)
{
    sqlite3_stmt *insert = self->insert;
    int code = SQLITE_OK;
    for (int i = 0; i < self->schema->column_count; i++) {
        const sl_field *column = self->schema->columns[i];
        if (row->nulls[i])
            code |= self->bound[i] ? sqlite3_bind_null(insert, i + 1) : SQLITE_OK;
        else if (sl_field_is_number(column))
            code |= sqlite3_bind_double(insert, i + 1, row->cells[i].number);
        else if (sl_field_is_integer(column))
            code |= sqlite3_bind_int64(insert, i + 1, row->cells[i].integer);
        else
            code |= sqlite3_bind_text(insert, i + 1, row->texts + row->cells[i].text.start,
                                      (int)row->cells[i].text.size, SQLITE_STATIC);
        self->bound[i] = !row->nulls[i];
    }
    if (code != SQLITE_OK || sqlite3_step(insert) != SQLITE_DONE)
        return sl_database_fault(&self->database, err);
    sqlite3_reset(insert);
    return STARLING_OK;
}

/* A pause commits. While more rows wait, several pauses share a commit. */
static starling_status insert_rows(void *context, sl_row_feed *feed, starling_error *err)
{
    sqlite_sink *self = context;
    int64_t due_ns = 0;
    sl_packed_row row;
    for (sl_feed_event event; (event = sl_row_feed_next(feed, &row)) != SL_FEED_END;) {
        bool open = !sqlite3_get_autocommit(self->database.db);
        if (event == SL_FEED_ROW && !open) {
            SL_TRY(sl_database_run(&self->database, "BEGIN IMMEDIATE", err));
            due_ns = sl_now_ns() + (int64_t)LONGEST_TRANSACTION_MS * SL_MS;
        }
        if (event == SL_FEED_ROW)
            SL_TRY(insert_row(self, &row, err));
        else if (open && !self->replaces && (!sl_row_feed_has_more(feed) || sl_now_ns() >= due_ns))
            SL_TRY(sl_database_run(&self->database, "COMMIT", err));
    }
    return STARLING_OK;
}

/* The write-ahead log lets other programs read during the run. */
static starling_status start_log(sqlite_sink *self, starling_error *err)
{
    SL_TRY(sl_database_run(&self->database, "COMMIT; PRAGMA journal_mode = WAL", err));
    if (self->repeatable)
        SL_TRY(sl_database_run(&self->database, "PRAGMA synchronous = NORMAL", err));
    return sl_checkpoints_start(&self->checkpoints, &self->database, err);
}

/* One transaction makes the tables, so a file is always either empty or recognisably starling's. */
static starling_status start(sqlite_sink *self, const sl_output_options *options,
                             starling_error *err)
{
    static const char forget[] = "DROP TABLE IF EXISTS alerts; DROP TABLE IF EXISTS fits;"
                                 "DROP TABLE IF EXISTS runs; DROP TABLE IF EXISTS models;"
                                 "DROP TABLE IF EXISTS inputs;";
    SL_TRY(check_folder(options->path, err));
    self->created = access(options->path, F_OK) != 0;
    SL_TRY(sl_database_open(&self->database, options->path, true, err));
    SL_TRY(run_text(self,
                    sqlite3_mprintf("PRAGMA page_size = 16384; PRAGMA cache_size = -32768;"
                                    "PRAGMA synchronous = FULL; PRAGMA secure_delete = OFF;"
                                    "BEGIN IMMEDIATE;"
                                    "PRAGMA application_id = %d; PRAGMA user_version = %d; %s%s",
                                    SL_RESULTS_APPLICATION_ID, SL_RESULTS_FORMAT_VERSION,
                                    self->replaces ? forget : "", provenance_tables),
                    err));
    SL_TRY(create_table(self, err));
    SL_TRY(add_missing_columns(self, err));
    SL_TRY(record_run(self, options, err));
    if (!self->replaces)
        SL_TRY(start_log(self, err));
    if (options->resume.skip)
        SL_TRY(list_keys(self, options->resume, err));
    SL_TRY(prepare_insert(self, err));
    return sl_row_feed_start(self->schema, QUEUED_MIB, insert_rows, self, &self->feed, err);
}

static starling_status write_rows(sl_sink *sink, const sl_alert *alerts, const sl_result *results,
                                  size_t count, starling_error *err)
{
    sqlite_sink *self = (sqlite_sink *)sink;
    (void)alerts;
    if (self->fault.status == STARLING_OK)
        sl_row_feed_put(self->feed, results, count, &self->fault);
    return sl_pass_on(err, &self->fault);
}

static starling_status flush(sl_sink *sink, starling_error *err)
{
    sqlite_sink *self = (sqlite_sink *)sink;
    if (self->fault.status == STARLING_OK)
        sl_row_feed_pause(self->feed, !self->repeatable, &self->fault);
    return sl_pass_on(err, &self->fault);
}

static void abandon(sl_sink *sink) { ((sqlite_sink *)sink)->abandoned = true; }

static starling_status finish(sqlite_sink *self, starling_error *err)
{
    bool open = !sqlite3_get_autocommit(self->database.db);
    SL_TRY(run_text(self,
                    sqlite3_mprintf("UPDATE runs SET closed_at = " NOW " WHERE run = %lld; %s",
                                    (long long)self->run, open ? "COMMIT" : ""),
                    err));
    sl_checkpoints_end(&self->checkpoints);
    /* Without its log any program opens the file in a read-only folder. This fails, and no harm is
     * done, while another has it open. */
    sl_database_run(&self->database, "PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE", NULL);
    return STARLING_OK;
}

static starling_status close_sink(sl_sink *sink, starling_error *err)
{
    sqlite_sink *self = (sqlite_sink *)sink;
    sl_row_feed_end(self->feed, self->fault.status == STARLING_OK ? &self->fault : NULL);
    sqlite3_finalize(self->insert);
    bool finished = self->fault.status == STARLING_OK && !(self->replaces && self->abandoned) &&
                    finish(self, &self->fault) == STARLING_OK;
    starling_status status = sl_pass_on(err, &self->fault);
    sl_checkpoints_end(&self->checkpoints);
    sqlite3_close(self->database.db);
    if (!finished && self->replaces && self->created)
        unlink(self->database.path);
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
    self->sink = (sl_sink){write_rows, flush, close_sink, abandon};
    self->repeatable = options->repeatable;
    self->replaces = !options->engine;
    self->schema = schema;
    self->table = sl_row_kinds[schema->kind].table;
    if (start(self, options, &self->fault) != STARLING_OK)
        return close_sink(&self->sink, err);
    *sink = &self->sink;
    return STARLING_OK;
}
