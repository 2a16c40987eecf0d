#include "report/search.h"

#include "input/files.h"

starling_status sl_search_run(sl_search *search, starling_error *err)
{
    sl_source *source;
    SL_TRY(sl_files_open(search->paths, search->path_count, 1, &source, err));
    sl_alert alert = {0};
    starling_status status = STARLING_OK;
    for (bool done = false; !done && status == STARLING_OK;) {
        starling_error fault;
        sl_alert_clear(&alert);
        sl_read outcome = source->read(source, 0, &alert, &fault);
        done = outcome == SL_READ_END;
        if (outcome == SL_READ_ALERT) {
            search->alerts_seen++;
            status = search->visit(search->context, &alert, &done, err);
        } else if (outcome == SL_READ_UNREADABLE) {
            search->unreadable_count++;
            sl_tell(&search->unreadable, "%s", fault.message);
        } else if (outcome == SL_READ_FAILED) {
            status = sl_fail(err, fault.status, "%s", fault.message);
        }
    }
    sl_alert_free(&alert);
    source->close(source);
    return status;
}
