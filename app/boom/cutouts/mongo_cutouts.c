/* Cutouts as binary members of a MongoDB document. */
#include "base/order.h"
#include "boom/cutouts/cutouts.h"
#include "boom/mongo/members.h"

typedef struct {
    sl_cutout_store store;
    sl_mongo *mongo;
} mongo_cutouts;

static bool keep(void *context, const bson_t *document)
{
    const sl_cutout_request *request = context;
    sl_member whole = sl_member_of_document(document);
    int64_t candid = sl_member_find(&whole, "_id").integer;
    sl_cutouts *cutouts =
        bsearch(&candid, request->each, request->count, sizeof *cutouts, sl_order_int64s);
    if (!cutouts || cutouts->state != SL_CUTOUTS_WANTED)
        return true;

    sl_member stamps[SL_STAMP_COUNT];
    sl_members_pick(&whole, sl_cutout_names, SL_STAMP_COUNT, stamps);
    for (int stamp = 0; stamp < SL_STAMP_COUNT; stamp++)
        if (stamps[stamp].kind == SL_MEMBER_BINARY)
            sl_buffer_append(&cutouts->stamps[stamp], stamps[stamp].bytes.data,
                             stamps[stamp].bytes.size);
    cutouts->state = sl_cutouts_size(cutouts) ? SL_CUTOUTS_FOUND : SL_CUTOUTS_ABSENT;
    return !sl_cutouts_failed(cutouts);
}

static starling_status fetch(sl_cutout_store *self, const sl_cutout_request *request,
                             starling_error *err)
{
    sl_cutouts *end = request->each + request->count;
    sl_id_filter ids;
    sl_id_filter_begin(&ids);
    for (const sl_cutouts *one = request->each; one < end; one++)
        if (one->state == SL_CUTOUTS_WANTED)
            sl_id_filter_number(&ids, one->candid);
    sl_mongo_budget budget = {SL_MAX_FETCH_BYTES};
    sl_mongo *mongo = ((mongo_cutouts *)self)->mongo;
    sl_mongo_query query = {sl_mongo_collection(mongo), .each = keep, .context = (void *)request,
                            .budget = &budget};
    starling_error cause;
    starling_status status = sl_mongo_find_ids(mongo, &ids, NULL, query, &cause);
    if (status == STARLING_NO_MEMORY)
        return sl_pass_on(err, &cause);
    for (sl_cutouts *one = request->each; !budget.spent && one < end; one++) {
        if (one->state == SL_CUTOUTS_WANTED && status == STARLING_OK)
            one->state = SL_CUTOUTS_ABSENT;
        else if (one->state == SL_CUTOUTS_WANTED)
            sl_cutouts_fault(one, SL_CUTOUTS_UNSERVED, cause.message);
    }
    return STARLING_OK;
}

static void close_store(sl_cutout_store *self) { free(self); }

sl_cutout_store *sl_mongo_cutouts_new(sl_mongo *mongo, const sl_mongo_config *config)
{
    mongo_cutouts *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    *self = (mongo_cutouts){{fetch, close_store}, mongo};
    snprintf(self->store.name, sizeof self->store.name, "%s.%s", config->name,
             sl_mongo_collection(mongo));
    return &self->store;
}
