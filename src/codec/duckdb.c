#include "codec/duckdb.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_LIBRARY "libduckdb.so"
#define OPEN_FILES "/proc/self/fd/"

static starling_status load_library(sl_duckdb *duck, starling_error *err)
{
    static const struct {
        const char *name;
        size_t offset;
    } functions[] = {
#define FUNCTION(type, name, arguments) {"duckdb_" #name, offsetof(sl_duckdb, name)},
        SL_DUCKDB_FUNCTIONS(FUNCTION)};
    const char *name = getenv("STARLING_DUCKDB");
    if (!name || !*name)
        name = DEFAULT_LIBRARY;
    void *library = dlopen(name, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    if (!library)
        return sl_fail(err, STARLING_UNAVAILABLE,
                       "reading Parquet needs DuckDB's library (%s); install libduckdb, or set "
                       "STARLING_DUCKDB to its file",
                       dlerror());
    const char *missing = NULL;
    for (size_t i = 0; i < SL_COUNT(functions) && !missing; i++) {
        void *symbol = dlsym(library, functions[i].name);
        memcpy((char *)duck + functions[i].offset, (const void *)&symbol, sizeof symbol);
        missing = symbol ? NULL : functions[i].name;
    }
    dlclose(library);
    if (missing)
        return sl_fail(err, STARLING_UNAVAILABLE, "%s is not DuckDB 1.x, as it lacks %s", name,
                       missing);
    return STARLING_OK;
}

starling_status sl_duckdb_open(sl_duckdb *duck, starling_error *err)
{
    static const char *const settings[][2] = {{"autoinstall_known_extensions", "false"},
                                              {"autoload_known_extensions", "false"},
                                              {"temp_directory", ""},
                                              {"threads", "1"}};
    *duck = (sl_duckdb){0};
    SL_TRY(load_library(duck, err));
    void *config = NULL;
    char *fault = NULL;
    int failed = duck->create_config(&config);
    for (size_t i = 0; i < SL_COUNT(settings) && !failed; i++)
        failed = duck->set_config(config, settings[i][0], settings[i][1]);
    failed = failed || duck->open_ext(NULL, &duck->database, config, &fault) ||
             duck->connect(duck->database, &duck->connection);
    if (failed)
        sl_error_set(err, STARLING_UNAVAILABLE, "DuckDB does not start: %s",
                     fault ? fault : "it refuses its settings");
    duck->free(fault);
    duck->destroy_config(&config);
    return failed ? STARLING_UNAVAILABLE : STARLING_OK;
}

void sl_duckdb_close(sl_duckdb *duck)
{
    if (duck->connection)
        duck->disconnect(&duck->connection);
    if (duck->database)
        duck->close(&duck->database);
}

starling_status sl_duckdb_fault(const char *message, starling_error *err)
{
    const char *kind_end = strstr(message, "Error: ");
    if (kind_end)
        message = kind_end + strlen("Error: ");
    int length = (int)strcspn(message, "\n");
    const char *name = memmem(message, (size_t)length, OPEN_FILES, strlen(OPEN_FILES));
    if (!name || name == message)
        return sl_fail(err, STARLING_BAD_INPUT, "Parquet: %.*s", length, message);
    /* Our name for the file, and its quotes, would mean nothing to the user. */
    const char *rest = name + strlen(OPEN_FILES);
    rest += strspn(rest, "0123456789'\"");
    while (name > message && strchr("'\" ", name[-1]))
        name--;
    return sl_fail(err, STARLING_BAD_INPUT, "Parquet: %.*s%.*s", (int)(name - message), message,
                   (int)(message + length - rest), rest);
}

starling_status sl_duckdb_query(const sl_duckdb *duck, const sl_buffer *sql, sl_duck_result *result,
                                starling_error *err)
{
    *result = (sl_duck_result){0};
    if (sql->failed)
        return sl_out_of_memory(err);
    void *statement = NULL;
    const char *fault = NULL;
    bool failed = duck->prepare(duck->connection, sl_buffer_string(sql), &statement);
    if (failed)
        fault = duck->prepare_error(statement);
    else if ((failed = duck->execute_prepared_streaming(statement, result)))
        fault = duck->result_error(result);
    starling_status status = failed ? sl_duckdb_fault(fault ? fault : "failed", err) : STARLING_OK;
    duck->destroy_prepare(&statement);
    return status;
}

void sl_duckdb_name_file(sl_buffer *sql, int descriptor)
{
    sl_buffer_printf(sql, "'" OPEN_FILES "%d'", descriptor);
}

void sl_duckdb_quote(sl_buffer *sql, const char *text)
{
    sl_buffer_text(sql, "'");
    for (; *text; text++)
        sl_buffer_append(sql, *text == '\'' ? "''" : text, *text == '\'' ? 2 : 1);
    sl_buffer_text(sql, "'");
}
