/* Reads whole alerts, many at a time, from BOOM's database and cutout store. */
#pragma once

#include "boom/babamul/message.h"
#include "boom/cutouts/cutouts.h"

/* Connections that all threads share. All zeros but for `config`, which is borrowed. */
typedef struct {
    const sl_config *config;
    sl_mongo *database;
    sl_mongo *cutouts_database; /* NULL if they are in S3 */
} sl_databases;

/* Opens those that are not open yet, and fails as sl_mongo_open does. */
starling_status sl_databases_open(sl_databases *databases, starling_error *err);
void sl_databases_close(sl_databases *databases);

/* For one thread at a time. */
typedef struct sl_fetcher sl_fetcher;

/* NULL if memory runs out. One that loads to compare writes nothing, not even to the cache. */
sl_fetcher *sl_fetcher_new(const sl_databases *databases, sl_load_purpose purpose,
                           sl_listener listener);
void sl_fetcher_free(sl_fetcher *fetcher); /* accepts NULL */

/* The ascending candids to load next. The caller fills them in; NULL if memory runs out. */
int64_t *sl_fetcher_want(sl_fetcher *fetcher, size_t count);

/* Two steps, since either server can be down alone. Each takes the fetcher, and may be repeated. */
starling_status sl_fetcher_load_documents(void *fetcher, starling_error *err);
starling_status sl_fetcher_load_cutouts(void *fetcher, starling_error *err);

/* Gives each loaded alert once, and fails as sl_stored_alert_read does. `stored` is what the alert
 * came from, valid until the next call. */
starling_status sl_fetcher_read(sl_fetcher *fetcher, size_t index, sl_alert *alert,
                                sl_babamul_input *stored, starling_error *err);
