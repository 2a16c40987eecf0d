#include "report/provenance.h"

#include "archive/walk.h"
#include "base/database.h"
#include "base/path.h"
#include "engine/options.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    sl_provenance *found;
    sl_database database;
    long long run;
} reading;

bool sl_is_sqlite_file(const char *path)
{
    struct stat file; /* a pipe must not be read */
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) &&
           sl_file_starts_with(path, SL_SQLITE_MAGIC);
}

static const char *text_of(sqlite3_stmt *row, int column)
{
    const unsigned char *text = sqlite3_column_text(row, column);
    return text ? (const char *)text : "";
}

/* NULL if memory runs out. */
static char *keep(sl_provenance *self, const char *text)
{
    if (!sl_reserve((void *)&self->strings, &self->string_capacity, self->string_count + 1,
                    sizeof *self->strings))
        return NULL;
    return self->strings[self->string_count++] = strdup(text);
}

/* A stream or a pipe cannot be read again. */
static bool is_there(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && (S_ISREG(file.st_mode) || S_ISDIR(file.st_mode));
}

static bool take_input(void *context, sqlite3_stmt *row)
{
    sl_provenance *self = ((reading *)context)->found;
    const char *path = keep(self, text_of(row, 0));
    if (!path || !sl_reserve((void *)&self->inputs, &self->input_capacity, self->input_count + 1,
                             sizeof *self->inputs))
        return false;
    if (is_there(path) || sl_is_url(path))
        self->inputs[self->input_count++] = path;
    else if (self->gone_count++ == 0)
        self->gone = path;
    return true;
}

static bool take_alert(void *context, sqlite3_stmt *row)
{
    reading *self = context;
    self->found->has_alert = true;
    self->found->candid = sqlite3_column_int64(row, 0);
    self->run = sqlite3_column_int64(row, 1);
    return true;
}

static bool take_options(void *context, sqlite3_stmt *row)
{
    sl_provenance *self = ((reading *)context)->found;
    self->options.no_classify = !strcmp(text_of(row, 0), "0");
    self->public_only = !strcmp(text_of(row, 6), "1");
    self->options.no_fit = !strcmp(text_of(row, 1), "0");
    if (!strcmp(text_of(row, 2), sl_objective_name(STARLING_OBJECTIVE_BOOM)))
        self->options.objective = STARLING_OBJECTIVE_BOOM;
    if (!strcmp(text_of(row, 3), sl_edge_stamps_name(STARLING_EDGE_CENTRE)))
        self->options.edge_stamps = STARLING_EDGE_CENTRE;
    for (sl_boom_version version = 0; version < SL_BOOM_VERSIONS; version++)
        if (!strcmp(text_of(row, 5), sl_boom_version_names[version]))
            self->options.boom = version;
    return !is_there(text_of(row, 4)) || (self->history = keep(self, text_of(row, 4)));
}

/* The standard models share a folder, and BTSbot's file is named after its version. */
static bool take_model(void *context, sqlite3_stmt *row)
{
    sl_provenance *self = ((reading *)context)->found;
    sl_model_choice *models = &self->options.models;
    const char *name = text_of(row, 0), *path = text_of(row, 1), *file = sl_file_name(path);
    if (!is_there(path))
        return true;
    if (!strcmp(name, "btsbot")) {
        char *folder = keep(self, path);
        if (folder)
            folder[file - path] = '\0';
        models->btsbot = strstr(file, "-v1") ? STARLING_BTSBOT_V1 : STARLING_BTSBOT_NEWEST;
        return (models->folder = folder) != NULL;
    }
    if (!models->folder || models->extra_count == SL_MAX_MODELS)
        return true; /* the user's own come after BTSbot */
    models->extra = self->extra_models;
    return (self->extra_models[models->extra_count++] = keep(self, text_of(row, 2))) != NULL;
}

/* Frees `sql`, which sqlite3_mprintf made. */
static starling_status each_row(reading *self, char *sql, bool (*take)(void *, sqlite3_stmt *),
                                starling_error *err)
{
    starling_status status =
        sql ? sl_database_each_row(&self->database, sql, take, self, err) : sl_out_of_memory(err);
    sqlite3_free(sql);
    return status;
}

static starling_status read_tables(reading *self, const int64_t *candid, const char *object,
                                   starling_error *err)
{
    bool has_alerts, has_inputs;
    SL_TRY(sl_database_has_table(&self->database, "alerts", &has_alerts, err));
    SL_TRY(sl_database_has_table(&self->database, "inputs", &has_inputs, err));
    if (!has_alerts || !has_inputs)
        return STARLING_OK;
    int64_t last_run;
    SL_TRY(sl_database_integer(&self->database, "SELECT max(run) FROM runs", &last_run, err));
    self->run = last_run;
    if (candid)
        SL_TRY(each_row(self,
                        sqlite3_mprintf("SELECT candid, run FROM alerts WHERE candid = %lld",
                                        (long long)*candid),
                        take_alert, err));
    if (object && !self->found->has_alert)
        SL_TRY(each_row(self,
                        sqlite3_mprintf("SELECT candid, run FROM alerts WHERE object_id = %Q "
                                        "COLLATE NOCASE ORDER BY jd DESC, candid LIMIT 1",
                                        object),
                        take_alert, err));
    SL_TRY(each_row(self,
                    sqlite3_mprintf("SELECT path FROM inputs GROUP BY path "
                                    "ORDER BY max(run = %lld) DESC, min(rowid)",
                                    self->run),
                    take_input, err));
    SL_TRY(each_row(self,
                    sqlite3_mprintf("SELECT options->>'classify', options->>'fit', "
                                    "options->>'objective', options->>'edge_stamps', "
                                    "options->>'history', options->>'boom', "
                                    "options->>'public_only' FROM runs "
                                    "WHERE run = %lld AND json_valid(options)",
                                    self->run),
                    take_options, err));
    return each_row(self,
                    sqlite3_mprintf("SELECT name, path, name || '=' || path FROM models "
                                    "WHERE run = %lld ORDER BY rowid",
                                    self->run),
                    take_model, err);
}

starling_status sl_provenance_read(sl_provenance *provenance, const char *path,
                                   const int64_t *candid, const char *object, starling_error *err)
{
    reading self = {provenance};
    starling_status status = sl_database_open(&self.database, path, false, err);
    if (status == STARLING_OK)
        status = read_tables(&self, candid, object, err);
    sqlite3_close(self.database.db);
    return status;
}

void sl_provenance_free(sl_provenance *provenance)
{
    for (size_t i = 0; i < provenance->string_count; i++)
        free(provenance->strings[i]);
    free((void *)provenance->strings);
    free((void *)provenance->inputs);
    *provenance = (sl_provenance){0};
}
