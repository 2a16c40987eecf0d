/* Cutouts as binary members of a MongoDB document. */
#include "base/order.h"
#include "boom/cutouts/cutouts.h"
#include "boom/mongo/members.h"

typedef struct {
    sl_cutout_store store;
    sl_mongo *mongo;
} mongo_cutouts;

typedef struct {
    const int64_t *candids;
    size_t count;
    sl_cutouts *cutouts;
} wanted;

static bool keep(void *context, const bson_t *document)
{
    const wanted *alerts = context;
    sl_member whole = sl_member_of_document(document);
    int64_t candid = sl_member_find(&whole, "_id").integer;
    const int64_t *found =
        bsearch(&candid, alerts->candids, alerts->count, sizeof candid, sl_order_int64s);
    if (!found)
        return true;

    sl_cutouts *cutouts = &alerts->cutouts[found - alerts->candids];
    sl_member stamps[SL_STAMP_COUNT];
    sl_members_pick(&whole, sl_cutout_names, SL_STAMP_COUNT, stamps);
    for (int stamp = 0; stamp < SL_STAMP_COUNT; stamp++)
        if (stamps[stamp].kind == SL_MEMBER_BINARY)
            sl_buffer_append(&cutouts->stamps[stamp], stamps[stamp].bytes.data,
                             stamps[stamp].bytes.size);
    return !sl_cutouts_failed(cutouts);
}

static starling_status fetch(sl_cutout_store *self, const int64_t *candids, size_t count,
                             sl_cutouts *cutouts, starling_error *err)
{
    sl_id_filter ids;
    sl_id_filter_begin(&ids);
    for (size_t i = 0; i < count; i++)
        sl_id_filter_number(&ids, candids[i]);
    wanted alerts = {candids, count, cutouts};
    sl_mongo_query query = {.collection = SL_CUTOUTS_COLLECTION, .each = keep, .context = &alerts};
    return sl_mongo_find_ids(((mongo_cutouts *)self)->mongo, &ids, NULL, query, err);
}

static void close_store(sl_cutout_store *self) { free(self); }

sl_cutout_store *sl_mongo_cutouts_new(sl_mongo *mongo)
{
    mongo_cutouts *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    *self = (mongo_cutouts){{fetch, close_store}, mongo};
    return &self->store;
}
