#include "report/search.h"

#include "archive/files.h"
#include "history/store.h"
#include "record/photometry.h"

/* Stored points win over the packet's, as they do when an alert is enriched. */
static starling_status recall(sl_search *search, sl_history_store *store, sl_alert *alert,
                              starling_error *err)
{
    sl_photometry packet = alert->photometry, *known = &alert->photometry;
    *known = (sl_photometry){0};
    starling_status status =
        sl_history_store_read(store, alert->object_id, known, &alert->history_fault, err);
    if (status == STARLING_OK)
        status = sl_history_extend(known, &packet, err);
    search->unreadable_count += alert->history_fault != NULL;
    sl_history_tell_fault(store, alert, &search->unreadable);
    sl_alert_forget_later_points(alert);
    sl_photometry_free(&packet);
    return status;
}

static starling_status read_all(sl_search *search, const sl_seeker *seeker, sl_source *source,
                                sl_history_store *store, sl_alert *alert, starling_error *err)
{
    for (bool done = false; !done;) {
        starling_error fault;
        sl_alert_clear(alert);
        sl_read outcome = source->read(source, 0, alert, &fault);
        if (outcome == SL_READ_FAILED)
            return sl_pass_on(err, &fault);
        if (outcome == SL_READ_UNREADABLE) {
            search->unreadable_count++;
            sl_tell(&search->unreadable, "%s", fault.message);
        }
        done = outcome == SL_READ_END;
        search->alerts_seen += outcome == SL_READ_ALERT;
        if (outcome == SL_READ_ALERT && seeker->wants(seeker->context, alert->candid)) {
            if (search->history)
                SL_TRY(recall(search, store, alert, err));
            SL_TRY(seeker->take(seeker->context, alert, &done, err));
        }
    }
    return STARLING_OK;
}

starling_status sl_search_run(sl_search *search, const sl_seeker *seeker, starling_error *err)
{
    if (search->history && !sl_is_history_file(search->history))
        return sl_fail(err, STARLING_BAD_ARGUMENT,
                       "%s is not a history file from `starling enrich --history`",
                       search->history);
    sl_source *source;
    SL_TRY(sl_files_open(search->paths, search->path_count, 1, &source, err));
    sl_history_store store;
    sl_alert alert = {0};
    starling_status status =
        search->history ? sl_history_store_open_to_read(&store, search->history, err) : STARLING_OK;
    if (status == STARLING_OK)
        status = read_all(search, seeker, source, &store, &alert, err);
    if (search->history)
        sl_history_store_close(&store);
    sl_alert_free(&alert);
    source->close(source);
    return status;
}
