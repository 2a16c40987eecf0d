#include "boom/fetcher.h"

#include "base/clock.h"
#include "boom/cutouts/cache.h"
#include "boom/cutouts/service.h"
#include "boom/mongo/stored_facts.h"

#include <inttypes.h>

struct sl_fetcher {
    const sl_databases *databases;
    sl_listener listener;
    const atomic_bool *stopping;
    sl_documents *documents;
    sl_cutout_store *store; /* NULL for a survey without networks */
    sl_cutout_cache cache;  /* used with S3 only */
    int64_t check_took_ms;  /* the last check of the store that it passed */
    int64_t *candids;
    sl_cutouts *cutouts;
    size_t count, loaded, candid_capacity, cutout_capacity;
    sl_alert_documents current;
    sl_stored_history history;
    sl_light_curves curves;
};

starling_status sl_databases_open(sl_databases *databases, starling_error *err)
{
    const sl_config *config = databases->config;
    if (config->survey == SL_SURVEY_RUBIN && !databases->footprint.count &&
        sl_footprint_read(&databases->footprint, config->footprint, err) != STARLING_OK)
        return STARLING_BAD_INPUT; /* no outage, so it is not waited for */
    if (!databases->database)
        SL_TRY(sl_mongo_open(&config->database, sl_config_names(config)->alerts, databases->member,
                             &databases->database, err));
    SL_TRY(sl_dialect_choose(config, databases->database, &databases->dialect, err));
    if (!sl_needs_cutouts(config) || config->cutouts_in_s3 || databases->cutouts_database)
        return STARLING_OK;
    starling_status status = sl_mongo_open(&config->cutouts, sl_config_names(config)->cutouts,
                                           databases->member, &databases->cutouts_database, err);
    return status == STARLING_OK ? status : sl_wrap(err, status, "cutouts_storage");
}

void sl_databases_close(sl_databases *databases)
{
    sl_mongo_close(databases->database);
    sl_mongo_close(databases->cutouts_database);
    sl_footprint_free(&databases->footprint);
    databases->database = databases->cutouts_database = NULL;
}

sl_cutout_store *sl_databases_new_store(const sl_databases *databases)
{
    const sl_config *config = databases->config;
    return config->cutouts_in_s3
               ? sl_s3_cutouts_new(&config->s3)
               : sl_mongo_cutouts_new(databases->cutouts_database, &config->cutouts);
}

sl_fetcher *sl_fetcher_new(const sl_databases *databases, sl_load_purpose purpose,
                           sl_listener listener, const atomic_bool *stopping)
{
    sl_fetcher *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    const sl_s3_config *s3 = &databases->config->s3;
    *self = (sl_fetcher){
        .databases = databases,
        .listener = listener,
        .stopping = stopping,
        .documents = sl_documents_new(databases->database, databases->config->survey,
                                      &databases->dialect.rules, purpose),
        .store = sl_needs_cutouts(databases->config) ? sl_databases_new_store(databases) : NULL,
        .cache = {.valkey.address = &s3->cache,
                  .ttl_seconds = purpose == SL_LOAD_TO_COMPARE ? 0 : s3->cache_ttl_seconds,
                  .listener = listener},
    };
    if (self->documents && (self->store || !sl_needs_cutouts(databases->config)))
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
    sl_cutout_cache_close(&fetcher->cache);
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
    SL_TRY(sl_documents_load(self->documents, self->candids, self->count, err));
    self->loaded = 0;
    for (size_t i = 0; i < self->count; i++) {
        sl_alert_documents found = sl_documents_get(self->documents, self->candids[i]);
        sl_cutouts *cutouts = &self->cutouts[i];
        sl_cutouts_clear(cutouts);
        cutouts->candid = self->candids[i];
        bool usable = self->store && !found.left_out && found.object.kind != SL_MEMBER_ABSENT;
        cutouts->state = usable ? SL_CUTOUTS_WANTED : SL_CUTOUTS_UNWANTED;
        self->loaded += !found.left_out;
    }
    return STARLING_OK;
}

size_t sl_fetcher_loaded(const sl_fetcher *fetcher) { return fetcher->loaded; }

starling_status sl_fetcher_check_store(sl_fetcher *fetcher, starling_error *err)
{
    int64_t began_ns = sl_now_ns();
    SL_TRY(sl_cutouts_check_service(fetcher->store, fetcher->databases->database, fetcher->stopping,
                                    err));
    fetcher->check_took_ms = (sl_now_ns() - began_ns) / SL_MS;
    return STARLING_OK;
}

/* What a store says of one alert is believed only while it is in service. */
static starling_status check_answers(sl_fetcher *self, starling_error *err)
{
    sl_cutout_tally tally = sl_cutouts_tally(self->cutouts, self->count);
    starling_status status =
        sl_cutouts_show_service(&tally) ? STARLING_OK : sl_fetcher_check_store(self, err);
    for (sl_cutouts *one = self->cutouts; one < self->cutouts + self->count; one++) {
        if (status != STARLING_OK && one->state > SL_CUTOUTS_FOUND)
            one->state = SL_CUTOUTS_WANTED;
        if (one->state == SL_CUTOUTS_DAMAGED)
            sl_tell(&self->listener, "candid %" PRId64 ": cannot use its S3 object: %s",
                    one->candid, one->cause);
    }
    return status;
}

starling_status sl_fetcher_load_cutouts(sl_fetcher *fetcher, int64_t time_limit_ms,
                                        starling_error *err)
{
    if (!fetcher->store)
        return STARLING_OK;
    bool cached = fetcher->databases->config->cutouts_in_s3;
    if (cached)
        sl_cutout_cache_read(&fetcher->cache, fetcher->cutouts, fetcher->count);
    /* A store that is slow for all gets longer. */
    time_limit_ms = SL_MIN(SL_MAX(time_limit_ms, 3 * fetcher->check_took_ms), SL_PATIENT_FETCH_MS);
    sl_cutout_request request = {fetcher->cutouts, fetcher->count, time_limit_ms,
                                 .stopping = fetcher->stopping};
    SL_TRY(fetcher->store->fetch(fetcher->store, &request, err));
    if (cached)
        sl_cutout_cache_fill(&fetcher->cache, fetcher->cutouts, fetcher->count);
    return check_answers(fetcher, err);
}

sl_fetch sl_fetcher_read(sl_fetcher *fetcher, size_t index, sl_alert *alert,
                         sl_stored_alert *stored, starling_error *err)
{
    sl_cutouts *cutouts = &fetcher->cutouts[index];
    fetcher->current = sl_documents_get(fetcher->documents, cutouts->candid);
    if (fetcher->current.left_out || cutouts->state == SL_CUTOUTS_WANTED)
        return SL_FETCH_LEFT;
    sl_alert_clear(alert);
    const sl_databases *from = fetcher->databases;
    starling_status status = sl_stored_alert_read(&fetcher->current, from->config->survey, alert,
                                                  &fetcher->history, err);
    if (status == STARLING_OK &&
        !sl_stored_facts_read(&fetcher->current, &from->dialect.rules, &from->footprint, alert))
        status = sl_out_of_memory(err);
    if (status != STARLING_OK)
        return status == STARLING_BAD_INPUT ? SL_FETCH_UNUSABLE : SL_FETCH_FAILED;
    if (cutouts->state == SL_CUTOUTS_UNSERVED) {
        sl_error_set(err, STARLING_IO_ERROR, "cutouts_unavailable: %s: %s", fetcher->store->name,
                     cutouts->cause);
        return SL_FETCH_UNSERVED;
    }
    for (int stamp = 0; stamp < SL_STAMP_COUNT; stamp++) {
        sl_buffer spare = alert->stamps[stamp];
        alert->stamps[stamp] = cutouts->stamps[stamp];
        cutouts->stamps[stamp] = spare;
    }
    *stored = (sl_stored_alert){alert, &fetcher->current, &fetcher->history, &from->dialect.rules,
                                &fetcher->curves};
    return SL_FETCH_READY;
}
