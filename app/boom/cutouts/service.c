#include "boom/cutouts/service.h"

#include "base/order.h"
#include "boom/mongo/members.h"

#include <inttypes.h>

enum { NEWEST = 40, FEWEST_TO_DOUBT_A_STORE = 8 };

sl_cutout_tally sl_cutouts_tally(const sl_cutouts *each, size_t count)
{
    sl_cutout_tally tally = {0};
    for (const sl_cutouts *one = each; one < each + count; one++) {
        tally.states[one->state]++;
        tally.asked += one->state != SL_CUTOUTS_UNWANTED && one->state != SL_CUTOUTS_CACHED;
        if (!tally.cause[0] &&
            (one->state == SL_CUTOUTS_DAMAGED || one->state == SL_CUTOUTS_UNSERVED))
            snprintf(tally.cause, sizeof tally.cause, "%s (candid %" PRId64 ")", one->cause,
                     one->candid);
    }
    return tally;
}

static bool want(void *context, const bson_t *document)
{
    sl_cutout_request *request = context;
    sl_member alert = sl_member_of_document(document);
    if (request->count < NEWEST)
        request->each[request->count++] =
            (sl_cutouts){sl_member_find(&alert, "_id").integer, SL_CUTOUTS_WANTED};
    return true;
}

static starling_status want_newest(sl_mongo *database, sl_cutout_request *request,
                                   starling_error *err)
{
    bson_t *filter = BCON_NEW("_id", "{", "$gte", BCON_INT64(0), "}");
    bson_t *options = BCON_NEW("sort", "{", "_id", BCON_INT32(-1), "}", "limit", BCON_INT64(NEWEST),
                               "projection", "{", "_id", BCON_INT32(1), "}");
    starling_status status = sl_mongo_find_once(
        database, (sl_mongo_query){sl_mongo_collection(database), filter, options, want, request},
        err);
    qsort(request->each, request->count, sizeof *request->each, sl_order_int64s);
    return status;
}

starling_status sl_cutouts_try_newest(sl_cutout_store *store, sl_mongo *database, bool thorough,
                                      const atomic_bool *stopping, sl_cutout_tally *tally,
                                      starling_error *err)
{
    sl_cutouts each[NEWEST] = {{.state = SL_CUTOUTS_WANTED}};
    sl_cutout_request request = {each, .time_limit_ms = SL_PATIENT_FETCH_MS, .stopping = stopping};
    if (database)
        SL_TRY(want_newest(database, &request, err));
    size_t alerts = request.count;
    request.count = SL_MAX(alerts, 1);
    request.enough = thorough ? 0 : (request.count + 9) / 10;
    starling_status status = store->fetch(store, &request, err);
    *tally = sl_cutouts_tally(each, each[0].state == SL_CUTOUTS_UNSERVED ? request.count : alerts);
    for (size_t i = 0; i < request.count; i++)
        sl_cutouts_free(&each[i]);
    return status;
}

void sl_cutouts_describe(const sl_cutout_store *store, const sl_cutout_tally *tally,
                         starling_error *description)
{
    if (tally->asked == 0)
        sl_error_set(description, STARLING_IO_ERROR, "%s answers; no alert is known to try it with",
                     store->name);
    else
        sl_error_set(description, STARLING_IO_ERROR,
                     "%s: %s%sit gives the cutouts of %zu of the newest %zu alerts", store->name,
                     tally->cause, tally->cause[0] ? "; " : "", tally->states[SL_CUTOUTS_FOUND],
                     tally->asked);
}

starling_status sl_cutouts_check_service(sl_cutout_store *store, sl_mongo *database,
                                         const atomic_bool *stopping, starling_error *err)
{
    sl_cutout_tally tally;
    SL_TRY(sl_cutouts_try_newest(store, database, false, stopping, &tally, err));
    bool answered = tally.states[SL_CUTOUTS_UNSERVED] + tally.states[SL_CUTOUTS_WANTED] == 0;
    if (sl_cutouts_show_service(&tally) || (answered && tally.asked < FEWEST_TO_DOUBT_A_STORE))
        return STARLING_OK;
    starling_error found;
    sl_cutouts_describe(store, &tally, &found);
    return sl_fail(err, STARLING_IO_ERROR, "%s%s", found.message,
                   answered ? ". Is cutouts_storage the store that BOOM fills?" : "");
}
