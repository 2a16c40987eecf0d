/* The schemas that framed packets name by number: from a folder of ID.json files, or from a schema
 * registry, whose answers are kept in the user's cache folder. Any thread may use a store. */
#pragma once

#include "base/error.h"

#define SL_DEFAULT_SCHEMAS "https://rubin-alert-schemas.slac.stanford.edu/schema-registry"

typedef struct sl_schema_store sl_schema_store;

/* `place` is a folder or an http(s) address; if NULL, STARLING_SCHEMAS, else SL_DEFAULT_SCHEMAS.
 * Nothing is fetched until a schema is asked for. */
starling_status sl_schema_store_open(const char *place, sl_schema_store **store,
                                     starling_error *err);
void sl_schema_store_close(sl_schema_store *store); /* accepts NULL */

/* `json` lasts as long as the store. STARLING_BAD_INPUT if the place has no such schema, and
 * STARLING_UNAVAILABLE if the registry is out of reach; either is asked again after a pause. Only
 * the first failure for each id has a message. */
starling_status sl_schema_store_get(sl_schema_store *store, uint16_t id, sl_bytes *json,
                                    starling_error *err);
