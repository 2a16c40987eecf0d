#include "boom/checkup.h"

#include "boom/babamul/topics.h"
#include "boom/cutouts/s3.h"
#include "boom/mongo/client.h"
#include "boom/queue/lists.h"

#include <inttypes.h>

typedef struct {
    const sl_config *config;
    sl_finding *report;
    void *context;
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
static sl_mongo *check_mongo(checkup *self, const char *part, const char *key,
                             const sl_mongo_config *config, const char *collection)
{
    sl_mongo *mongo = NULL;
    bool any = false;
    starling_status status = sl_mongo_open(config, collection, &mongo, &self->err);
    if (status == STARLING_OK)
        status = holds_any(mongo, collection, &any, &self->err);
    char advice[256];
    if (status != STARLING_OK) {
        snprintf(advice, sizeof advice,
                 status == STARLING_IO_ERROR
                     ? "check %s.host, .port and .replica_set, any TLS options, and that the "
                       "server is up"
                     : "check %s.username and .password, and its options under `starling`",
                 key);
        failed(self, part, advice);
        sl_mongo_close(mongo);
        return NULL;
    }
    snprintf(self->found, sizeof self->found, "MongoDB at %s:%d: %s.%s %s", config->address.host,
             config->address.port, config->name, collection, any ? "can be read" : "is empty");
    snprintf(advice, sizeof advice, "if BOOM has ingested alerts, check %s.name", key);
    self->report(self->context, any ? SL_FINDING_OK : SL_FINDING_WARNING, part, self->found,
                 any ? NULL : advice);
    return mongo;
}

static void check_database(checkup *self)
{
    sl_mongo *mongo =
        check_mongo(self, "database", "database", &self->config->database, SL_ALERTS_COLLECTION);
    bool any;
    if (mongo && (holds_any(mongo, SL_OBJECTS_COLLECTION, &any, &self->err) != STARLING_OK ||
                  holds_any(mongo, SL_LSST_COLLECTION, &any, &self->err) != STARLING_OK ||
                  sl_mongo_check_writable(mongo, &self->err) != STARLING_OK))
        failed(self, "database", "give the user the readWrite role, and name the primary");
    sl_mongo_close(mongo);
}

static void check_s3(checkup *self)
{
    const sl_s3_config *config = &self->config->s3;
    sl_s3 *s3 = sl_s3_new(config);
    starling_status status = s3 ? sl_s3_probe(s3, 0, &self->err) : sl_out_of_memory(&self->err);
    sl_s3_free(s3);
    snprintf(self->found, sizeof self->found, "S3 bucket %s can be read", config->bucket_name);
    if (status == STARLING_OK)
        passed(self, "cutouts");
    else
        failed(self, "cutouts",
               "check cutouts_storage.endpoint_url, .region, .bucket_name, .access_key and "
               ".secret_key; on AWS the key needs s3:GetObject and s3:ListBucket");

    sl_valkey cache = {.address = &config->cache};
    sl_valkey_text(&cache, "PING");
    redisReply *reply = NULL;
    snprintf(self->found, sizeof self->found, "Valkey at %s:%d answers", config->cache.host,
             config->cache.port);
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
    checkup self = {config, report, context};
    check_queue(&self);
    check_database(&self);
    if (config->cutouts_in_s3)
        check_s3(&self);
    else
        sl_mongo_close(check_mongo(&self, "cutouts", "cutouts_storage", &config->cutouts,
                                   SL_CUTOUTS_COLLECTION));
    check_babamul(&self);
}
