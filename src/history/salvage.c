#include "history/salvage.h"

#include "history/store.h"

enum { ROWS_PER_COMMIT = 4096, MOST_ROWS_ON_A_PAGE = 40 };

static starling_status copy_rows(sl_history_store *from, sl_history_store *to,
                                 sl_history_record *record, sl_salvage_tally *tally,
                                 starling_error *err)
{
    int64_t pages;
    SL_TRY(sl_database_integer(&from->database, "PRAGMA page_count", &pages, err));
    SL_TRY(sl_database_run(&to->database, "BEGIN IMMEDIATE", err));
    /* If the last page is damaged, so is every higher id. */
    for (int64_t id = 0, misses = 0; misses <= pages * MOST_ROWS_ON_A_PAGE && id < INT64_MAX;) {
        id++;
        char object_id[SL_NAME_SIZE];
        SL_TRY(sl_history_store_read_next(from, &id, object_id, record, err));
        if (record->fault) {
            tally->met_damage = true;
            misses++;
            continue;
        }
        if (!object_id[0])
            break;
        misses = 0;
        SL_TRY(sl_history_store_merge(to, object_id, record, err));
        if (++tally->saved % ROWS_PER_COMMIT == 0)
            SL_TRY(sl_database_run(&to->database, "COMMIT; BEGIN IMMEDIATE", err));
    }
    return sl_database_run(&to->database, "COMMIT", err);
}

starling_status sl_history_salvage(const char *from, const char *to, sl_salvage_tally *tally,
                                   starling_error *err)
{
    *tally = (sl_salvage_tally){0};
    sl_history_store damaged, sound = {0};
    sl_history_record record = {0};
    starling_status status = sl_history_store_open(&damaged, from, false, err);
    if (status == STARLING_OK)
        status = sl_history_store_open(&sound, to, true, err);
    if (status == STARLING_OK)
        status = copy_rows(&damaged, &sound, &record, tally, err);
    sl_history_store_close(&damaged);
    sl_history_store_close(&sound);
    sl_photometry_free(&record.photometry);
    return status;
}
