#include "boom/fetcher.h"

#include "base/clock.h"

enum { S3_PATIENCE_IN_LEASES = 2 }; /* one fewer than it takes for a worker to let its claims go */

struct sl_fetcher {
    sl_documents *documents;
    sl_cutout_store *store;
    int64_t *candids;
    sl_cutouts *cutouts;
    size_t count, candid_capacity, cutout_capacity;
    sl_alert_documents current;
    sl_stored_history history;
    sl_light_curves curves;
};

starling_status sl_databases_open(sl_databases *databases, starling_error *err)
{
    const sl_config *config = databases->config;
    if (!databases->database)
        SL_TRY(sl_mongo_open(&config->database, SL_ALERTS_COLLECTION, &databases->database, err));
    if (config->cutouts_in_s3 || databases->cutouts_database)
        return STARLING_OK;
    starling_status status =
        sl_mongo_open(&config->cutouts, SL_CUTOUTS_COLLECTION, &databases->cutouts_database, err);
    return status == STARLING_OK ? status : sl_wrap(err, status, "cutouts_storage");
}

void sl_databases_close(sl_databases *databases)
{
    sl_mongo_close(databases->database);
    sl_mongo_close(databases->cutouts_database);
    databases->database = databases->cutouts_database = NULL;
}

sl_fetcher *sl_fetcher_new(const sl_databases *databases, sl_load_purpose purpose,
                           sl_listener listener)
{
    sl_fetcher *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->documents = sl_documents_new(databases->database, purpose);
    if (databases->config->cutouts_in_s3)
        self->store = sl_s3_cutouts_new((sl_s3_cutouts_options){
            .config = &databases->config->s3,
            .patience_ns = S3_PATIENCE_IN_LEASES * SL_SECOND * databases->config->lease_seconds,
            .read_only = purpose == SL_LOAD_TO_COMPARE,
            .listener = listener,
        });
    else
        self->store = sl_mongo_cutouts_new(databases->cutouts_database);
    if (self->documents && self->store)
        return self;
    sl_fetcher_free(self);
    return NULL;
}

void sl_fetcher_free(sl_fetcher *fetcher)
{
    if (!fetcher)
        return;
    sl_documents_free(fetcher->documents);
    if (fetcher->store)
        fetcher->store->close(fetcher->store);
    for (size_t i = 0; i < fetcher->cutout_capacity; i++)
        sl_cutouts_free(&fetcher->cutouts[i]);
    free(fetcher->cutouts);
    free(fetcher->candids);
    free(fetcher->history.points);
    sl_light_curves_free(&fetcher->curves);
    free(fetcher);
}

int64_t *sl_fetcher_want(sl_fetcher *fetcher, size_t count)
{
    size_t had = fetcher->cutout_capacity;
    if (!sl_reserve((void *)&fetcher->candids, &fetcher->candid_capacity, count, sizeof(int64_t)) ||
        !sl_reserve((void *)&fetcher->cutouts, &fetcher->cutout_capacity, count,
                    sizeof(sl_cutouts)))
        return NULL;
    for (size_t i = had; i < fetcher->cutout_capacity; i++)
        fetcher->cutouts[i] = (sl_cutouts){0};
    fetcher->count = count;
    return fetcher->candids;
}

starling_status sl_fetcher_load_documents(void *fetcher, starling_error *err)
{
    sl_fetcher *self = fetcher;
    return sl_documents_load(self->documents, self->candids, self->count, err);
}

starling_status sl_fetcher_load_cutouts(void *fetcher, starling_error *err)
{
    sl_fetcher *self = fetcher;
    for (size_t i = 0; i < self->count; i++)
        sl_cutouts_clear(&self->cutouts[i]);
    return self->store->fetch(self->store, self->candids, self->count, self->cutouts, err);
}

starling_status sl_fetcher_read(sl_fetcher *fetcher, size_t index, sl_alert *alert,
                                sl_babamul_input *stored, starling_error *err)
{
    sl_alert_clear(alert);
    fetcher->current = sl_documents_get(fetcher->documents, fetcher->candids[index]);
    SL_TRY(sl_stored_alert_read(&fetcher->current, alert, &fetcher->history, err));
    for (int stamp = 0; stamp < SL_STAMP_COUNT; stamp++) {
        sl_buffer spare = alert->stamps[stamp];
        alert->stamps[stamp] = fetcher->cutouts[index].stamps[stamp];
        fetcher->cutouts[index].stamps[stamp] = spare;
    }
    *stored = (sl_babamul_input){alert, &fetcher->current, &fetcher->history, &fetcher->curves};
    return STARLING_OK;
}
