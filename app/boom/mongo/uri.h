/* From the settings of a MongoDB server to the driver's URI. */
#pragma once

#include "boom/config/config.h"

#include <mongoc/mongoc.h>

/* The caller destroys `*uri`. STARLING_BAD_INPUT if an option is unknown, malformed or unsafe. */
starling_status sl_mongo_uri_new(const sl_mongo_config *config, mongoc_uri_t **uri,
                                 starling_error *err);

/* True if it has one host, and does not say whether to use that one alone. */
bool sl_mongo_uri_may_be_direct(const sl_mongo_config *config, const mongoc_uri_t *uri);

/* Records `cause` after the server's address, and returns `status`. */
starling_status sl_mongo_fail(const sl_mongo_config *config, starling_status status,
                              const char *cause, starling_error *err);
