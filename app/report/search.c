#include "report/search.h"

#include "archive/files.h"
#include "base/cpu.h"
#include "files/url_stream.h"
#include "history/file.h"
#include "history/history.h"
#include "pipeline/public.h"

static starling_status read_all(sl_search *search, const sl_seeker *seeker, sl_source *source,
                                const sl_gate *history, sl_alert *alert, starling_error *err)
{
    for (bool done = false; !done;) {
        starling_error fault;
        sl_alert_clear(alert);
        sl_read outcome = source->read(source, 0, alert, &fault);
        if (outcome == SL_READ_FAILED)
            return sl_pass_on(err, &fault);
        if (outcome == SL_READ_UNREADABLE) {
            search->unreadable_count++;
            if (fault.message[0]) /* else it was told before */
                sl_tell(&search->unreadable, "%s", fault.message);
        }
        done = outcome == SL_READ_END;
        search->alerts_seen += outcome == SL_READ_ALERT;
        if (outcome == SL_READ_ALERT && seeker->wants(seeker->context, alert)) {
            bool skip = false;
            if (history->admit)
                SL_TRY(history->admit(history->context, alert, &skip, err));
            search->unreadable_count += alert->history_fault != NULL;
            atomic_size_t left_out = 0;
            sl_gate public = sl_public_gate(&left_out);
            if (search->public_only)
                SL_TRY(public.admit(public.context, alert, &skip, err));
            if (!skip)
                SL_TRY(seeker->take(seeker->context, alert, &done, err));
        }
    }
    return STARLING_OK;
}

static starling_status read_files(sl_search *search, const sl_seeker *seeker,
                                  sl_schema_store *schemas, starling_error *err)
{
    if (search->history && !sl_is_history_file(search->history))
        return sl_fail(err, STARLING_BAD_ARGUMENT,
                       "%s is not a history file from `starling enrich --history`",
                       search->history);
    sl_source *source;
    sl_files_options options = {sl_cpu_count(), .in_order = true,
                                .packets = {.schemas = schemas, .all_stamps = true},
                                .open_remote = sl_url_stream_open};
    SL_TRY(sl_files_open(search->paths, search->path_count, &options, &source, err));
    sl_gate history = {0};
    sl_sink *history_sink = NULL;
    sl_alert alert = {0};
    starling_status status = search->history
                                 ? sl_history_open_to_read(search->history, search->unreadable,
                                                           &history, &history_sink, err)
                                 : STARLING_OK;
    if (status == STARLING_OK)
        status = read_all(search, seeker, source, &history, &alert, err);
    status = sl_sink_close(history_sink, status, err);
    sl_alert_free(&alert);
    source->close(source);
    return status;
}

starling_status sl_search_run(sl_search *search, const sl_seeker *seeker, starling_error *err)
{
    sl_schema_store *schemas;
    SL_TRY(sl_schema_store_open(search->schemas, &schemas, err));
    starling_status status = read_files(search, seeker, schemas, err);
    sl_schema_store_close(schemas);
    return status;
}
