/* A MongoDB database. Any number of threads may share one. */
#pragma once

#include "boom/config/config.h"

#include <bson/bson.h>

typedef struct sl_mongo sl_mongo;

/* Which member of a replica set may answer. Any but the primary can lack the newest alerts. */
typedef enum { SL_PRIMARY_ONLY, SL_ANY_MEMBER } sl_mongo_member;

/* Borrows `config` and `collection`, which becomes its own, connects, and tries a read of that.
 * STARLING_IO_ERROR means that the server may yet come up; STARLING_BAD_INPUT that the settings or
 * credentials are wrong. */
starling_status sl_mongo_open(const sl_mongo_config *config, const char *collection,
                              sl_mongo_member member, sl_mongo **mongo, starling_error *err);
void sl_mongo_close(sl_mongo *mongo); /* accepts NULL */

const char *sl_mongo_collection(const sl_mongo *mongo);

typedef struct {
    size_t most_bytes; /* a find ends with the document that reaches this */
    bool spent;        /* the last one did, so more documents may match */
} sl_mongo_budget;

typedef struct {
    const char *collection;
    const bson_t *filter, *options;
    /* Borrows the document; returns false if memory runs out. */
    bool (*each)(void *context, const bson_t *document);
    void *context;
    sl_mongo_budget *budget; /* may be NULL */
} sl_mongo_query;

starling_status sl_mongo_find(sl_mongo *mongo, const sl_mongo_query *query, starling_error *err);

/* The same, and it frees the query's filter and options. */
starling_status sl_mongo_find_once(sl_mongo *mongo, sl_mongo_query query, starling_error *err);

/* Runs and frees a command. The caller destroys `reply`, also after a failure. */
starling_status sl_mongo_command(sl_mongo *mongo, bson_t *command, bson_t *reply,
                                 starling_error *err);

/* Builds the filter {_id: {$in: [...]}}. Not to be moved once begun. */
typedef struct {
    bson_t filter, condition, ids;
    uint32_t count;
} sl_id_filter;

void sl_id_filter_begin(sl_id_filter *ids);
void sl_id_filter_number(sl_id_filter *ids, int64_t id);
void sl_id_filter_text(sl_id_filter *ids, const char *id);

/* Runs `query` with the ids for its filter, and frees them. `projection` may be NULL. */
starling_status sl_mongo_find_ids(sl_mongo *mongo, sl_id_filter *ids, const bson_t *projection,
                                  sl_mongo_query query, starling_error *err);

typedef struct {
    size_t count;
    /* Gives one update's operators, which last until the next call, and its candid. */
    sl_bytes (*describe)(void *context, size_t index, int64_t *candid);
    /* The server will never accept this one update. */
    void (*refused)(void *context, size_t index, const char *cause);
    void *context;
} sl_mongo_updates;

/* One unordered bulk write to its own collection, acknowledged once it is in the journal. */
starling_status sl_mongo_update_alerts(sl_mongo *mongo, const sl_mongo_updates *updates,
                                       starling_error *err);

/* Tries an update that matches no document. */
starling_status sl_mongo_check_writable(sl_mongo *mongo, starling_error *err);
