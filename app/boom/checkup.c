#include "boom/checkup.h"

#include "boom/babamul/topics.h"
#include "boom/cutouts/service.h"
#include "boom/fetcher.h"
#include "boom/queue/lists.h"

#include <inttypes.h>

typedef struct {
    const sl_config *config;
    sl_finding *report;
    void *context;
    sl_databases databases; /* those that have answered */
    starling_error err;
    char found[2 * SL_SETTING_SIZE + 128];
} checkup;

static void passed(checkup *self, const char *part)
{
    self->report(self->context, SL_FINDING_OK, part, self->found, NULL);
}

static void failed(checkup *self, const char *part, const char *advice)
{
    self->report(self->context, SL_FINDING_FAILED, part, self->err.message, advice);
}

static void warn(checkup *self, const char *part, const char *found, const char *advice)
{
    self->report(self->context, SL_FINDING_WARNING, part, found, advice);
}

static void check_durability(checkup *self, sl_valkey *valkey)
{
    sl_valkey_text(valkey, "INFO");
    redisReply *info;
    if (sl_valkey_call(valkey, REDIS_REPLY_STRING, &info, NULL) != STARLING_OK)
        return;
    if (strstr(info->str, "aof_enabled:0"))
        warn(self, "queue", "Valkey keeps no append-only file, so its crash loses queued candids",
             "run it with --appendonly yes");
    if (strstr(info->str, "maxmemory_policy:allkeys") && !strstr(info->str, "\nmaxmemory:0\r"))
        warn(self, "queue", "Valkey may evict the queues when its memory is full",
             "run it with --maxmemory-policy noeviction");
    freeReplyObject(info);
}

static void check_queue(checkup *self)
{
    sl_lists lists;
    if (sl_lists_init(&lists, self->config, SL_LIVE_QUEUE, &self->err) != STARLING_OK)
        return;
    sl_depths depths;
    if (sl_lists_depths(&lists, &depths, &self->err) == STARLING_OK) {
        snprintf(self->found, sizeof self->found,
                 "Valkey at %s:%d: %" PRId64 " queued, %" PRId64 " in flight",
                 self->config->redis.host, self->config->redis.port, depths.queued,
                 depths.in_flight);
        passed(self, "queue");
        snprintf(self->found, sizeof self->found, "%" PRId64 " dead letters", depths.dead);
        if (depths.dead > 0)
            warn(self, "queue", self->found, "`starling queue` gives their reasons");
        check_durability(self, &lists.valkey);
    } else {
        failed(self, "queue",
               "check redis.host and redis.port, and that the server is up and runs scripts");
    }
    sl_lists_close(&lists);
}

static bool note_document(void *any, const bson_t *document)
{
    (void)document;
    *(bool *)any = true;
    return true;
}

static starling_status holds_any(sl_mongo *mongo, const char *collection, bool *any,
                                 starling_error *err)
{
    bson_t everything = BSON_INITIALIZER;
    bson_t *options =
        BCON_NEW("limit", BCON_INT64(1), "projection", "{", "_id", BCON_INT32(1), "}");
    *any = false;
    starling_status status = sl_mongo_find(
        mongo, &(sl_mongo_query){collection, &everything, options, note_document, any}, err);
    bson_destroy(options);
    return status;
}

/* `key` is the server's section in the configuration. Returns the open database, or NULL. */
static sl_mongo *open_mongo(checkup *self, const char *part, const char *key,
                            const sl_mongo_config *config, const char *collection)
{
    sl_mongo *mongo = NULL;
    starling_status status = sl_mongo_open(config, collection, SL_PRIMARY_ONLY, &mongo, &self->err);
    if (status == STARLING_OK)
        return mongo;
    char advice[256];
    snprintf(advice, sizeof advice,
             status == STARLING_IO_ERROR
                 ? "check %s.host, .port and .replica_set, any TLS options, and that the server is "
                   "up"
                 : "check %s.username and .password, and its options under `starling`",
             key);
    failed(self, part, advice);
    return NULL;
}

static void check_database(checkup *self)
{
    const sl_mongo_config *config = &self->config->database;
    sl_mongo *mongo = open_mongo(self, "database", "database", config, SL_ALERTS_COLLECTION);
    self->databases.database = mongo;
    if (!mongo)
        return;
    bool any;
    if (holds_any(mongo, SL_OBJECTS_COLLECTION, &any, &self->err) != STARLING_OK ||
        holds_any(mongo, SL_LSST_COLLECTION, &any, &self->err) != STARLING_OK ||
        holds_any(mongo, SL_ALERTS_COLLECTION, &any, &self->err) != STARLING_OK ||
        sl_mongo_check_writable(mongo, &self->err) != STARLING_OK) {
        failed(self, "database", "give the user the readWrite role, and name the primary");
        return;
    }
    snprintf(self->found, sizeof self->found, "MongoDB at %s:%d: %s.%s %s", config->address.host,
             config->address.port, config->name, SL_ALERTS_COLLECTION,
             any ? "can be read" : "is empty");
    if (any)
        passed(self, "database");
    else
        warn(self, "database", self->found, "if BOOM has ingested alerts, check database.name");
}

static void judge_store(checkup *self, const sl_cutout_store *store, const sl_cutout_tally *tally)
{
    const char *advice = "cutouts_storage must name the store that BOOM's ingest fills, which "
                         "BOOM's Compose overlays choose through the environment";
    if (tally->states[SL_CUTOUTS_UNSERVED] > 0 && self->config->cutouts_in_s3)
        advice = "check cutouts_storage.endpoint_url, .region, .bucket_name, .access_key and "
                 ".secret_key; on AWS the key needs s3:GetObject and s3:ListBucket";
    sl_cutouts_describe(store, tally, &self->err);
    snprintf(self->found, sizeof self->found, "%s", self->err.message);
    if (!sl_cutouts_show_service(tally))
        failed(self, "cutouts", advice);
    else if (tally->states[SL_CUTOUTS_FOUND] < tally->asked)
        warn(self, "cutouts", self->found, advice);
    else
        passed(self, "cutouts");
}

static void check_cutouts(checkup *self)
{
    const sl_config *config = self->config;
    if (!config->cutouts_in_s3 &&
        !(self->databases.cutouts_database = open_mongo(self, "cutouts", "cutouts_storage",
                                                        &config->cutouts, SL_CUTOUTS_COLLECTION)))
        return;
    sl_cutout_store *store = sl_databases_new_store(&self->databases);
    sl_cutout_tally tally;
    starling_status status = store ? sl_cutouts_try_newest(store, self->databases.database, true,
                                                           NULL, &tally, &self->err)
                                   : sl_out_of_memory(&self->err);
    if (status == STARLING_OK)
        judge_store(self, store, &tally);
    else
        failed(self, "cutouts", "mend the database first");
    if (store)
        store->close(store);
}

static void check_cache(checkup *self)
{
    const sl_address *address = &self->config->s3.cache;
    sl_valkey cache = {.address = address};
    sl_valkey_text(&cache, "PING");
    redisReply *reply = NULL;
    snprintf(self->found, sizeof self->found, "Valkey at %s:%d answers", address->host,
             address->port);
    if (sl_valkey_call(&cache, REDIS_REPLY_STATUS, &reply, &self->err) == STARLING_OK)
        passed(self, "cache");
    else
        warn(self, "cache", self->err.message,
             "check cutouts_storage.cache.host and .port; until then every cutout comes from S3");
    freeReplyObject(reply);
    sl_valkey_close(&cache);
}

static void check_babamul(checkup *self)
{
    const sl_babamul_config *config = &self->config->babamul;
    if (!config->enabled) {
        self->report(self->context, SL_FINDING_OK, "babamul", "off, as babamul.enabled is false",
                     NULL);
        return;
    }
    sl_kafka_producer *producer = NULL;
    snprintf(self->found, sizeof self->found, "Kafka at %s answers", config->server);
    if (sl_babamul_producer_open(config, (sl_listener){0}, &producer, &self->err) == STARLING_OK &&
        sl_babamul_check_cluster(producer, &self->err) == STARLING_OK)
        passed(self, "babamul");
    else
        failed(self, "babamul", "check kafka.producer.server, and that the broker is up");
    sl_kafka_producer_close(producer);
}

void sl_check_servers(const sl_config *config, sl_finding *report, void *context)
{
    checkup self = {config, report, context, .databases.config = config};
    check_queue(&self);
    check_database(&self);
    check_cutouts(&self);
    if (config->cutouts_in_s3)
        check_cache(&self);
    check_babamul(&self);
    sl_databases_close(&self.databases);
}
