#include "io/results/database.h"
#include "io/results/formats.h"

static starling_status list_candids(const sl_database *database, sl_each_candid each, void *context,
                                    starling_error *err)
{
    bool found;
    SL_TRY(sl_database_has_table(database, "alerts", &found, err));
    if (!found)
        return STARLING_OK;
    sqlite3_stmt *query;
    SL_TRY(sl_database_prepare(database, "SELECT candid FROM alerts", &query, err));
    int code;
    while ((code = sqlite3_step(query)) == SQLITE_ROW)
        if (!each(context, sqlite3_column_int64(query, 0)))
            break;
    starling_status status = STARLING_OK;
    if (code != SQLITE_DONE)
        status = code == SQLITE_ROW ? sl_out_of_memory(err) : sl_database_fault(database, err);
    sqlite3_finalize(query);
    return status;
}

starling_status sl_sqlite_candids(const char *path, sl_each_candid each, void *context,
                                  starling_error *err)
{
    sl_database database;
    starling_status status = sl_database_open(&database, path, false, err);
    if (status == STARLING_OK)
        status = list_candids(&database, each, context, err);
    sqlite3_close(database.db);
    return status;
}
