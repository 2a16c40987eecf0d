/* Reads whole alerts, many at a time, from BOOM's database and cutout store. */
#pragma once

#include "boom/cutouts/cutouts.h"
#include "boom/dialect.h"
#include "boom/footprint.h"
#include "boom/mongo/stored_alert.h"

/* Connections that all threads share. Set the first two members, and leave the rest zero. */
typedef struct {
    const sl_config *config; /* borrowed */
    sl_mongo_member member;
    sl_mongo *database;
    sl_mongo *cutouts_database; /* NULL if they are in S3, or not needed */
    sl_dialect dialect;
    sl_footprint footprint; /* only for LSST */
} sl_databases;

static inline bool sl_needs_cutouts(const sl_config *config)
{
    return sl_surveys[config->survey]->features != NULL;
}

/* Opens those that are not open yet and chooses the dialect, and fails as sl_mongo_open does. */
starling_status sl_databases_open(sl_databases *databases, starling_error *err);
void sl_databases_close(sl_databases *databases);

/* The store that the configuration names; NULL if memory runs out. */
sl_cutout_store *sl_databases_new_store(const sl_databases *databases);

/* For one thread at a time. */
typedef struct sl_fetcher sl_fetcher;

/* NULL if memory runs out. One that loads to compare writes nothing, not even to the cache.
 * `stopping`, which may be NULL, cuts a wait for S3 short. */
sl_fetcher *sl_fetcher_new(const sl_databases *databases, sl_load_purpose purpose,
                           sl_listener listener, const atomic_bool *stopping);
void sl_fetcher_free(sl_fetcher *fetcher); /* accepts NULL */

/* The ascending candids to load next. The caller fills them in; NULL if memory runs out. */
int64_t *sl_fetcher_want(sl_fetcher *fetcher, size_t count);

/* The first step, which takes the fetcher and may be repeated. It loads as many alerts as fit in a
 * bounded memory, and at least one. */
starling_status sl_fetcher_load_documents(void *fetcher, starling_error *err);
size_t sl_fetcher_loaded(const sl_fetcher *fetcher);

/* The second step. STARLING_IO_ERROR if the store is out of service: the alerts that have their
 * cutouts can still be read, and the others are left. */
starling_status sl_fetcher_load_cutouts(sl_fetcher *fetcher, int64_t time_limit_ms,
                                        starling_error *err);

/* STARLING_IO_ERROR while the store is out of service. */
starling_status sl_fetcher_check_store(sl_fetcher *fetcher, starling_error *err);

/* `err` has the cause of the last three; that of an alert as "kind: detail". */
typedef enum {
    SL_FETCH_READY,    /* without stamps, if they are truly absent or damaged */
    SL_FETCH_LEFT,     /* it was not loaded, through no fault of its own */
    SL_FETCH_UNSERVED, /* a server that serves others could not serve this alert now */
    SL_FETCH_UNUSABLE, /* it cannot be enriched as it is stored */
    SL_FETCH_FAILED    /* the run cannot go on */
} sl_fetch;

/* Gives each alert once. `stored` is valid until the next call. */
sl_fetch sl_fetcher_read(sl_fetcher *fetcher, size_t index, sl_alert *alert,
                         sl_stored_alert *stored, starling_error *err);
