#include "boom/checkup.h"

#include "boom/babamul/topics.h"
#include "boom/cutouts/service.h"
#include "boom/fetcher.h"
#include "boom/filters.h"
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
    if (sl_lists_init(&lists, self->config, NULL, &self->err) != STARLING_OK)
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

/* Frees the filter. */
static starling_status holds(sl_mongo *mongo, const char *collection, bson_t *filter, bool *any,
                             starling_error *err)
{
    bson_t *options =
        BCON_NEW("limit", BCON_INT64(1), "projection", "{", "_id", BCON_INT32(1), "}");
    *any = false;
    return sl_mongo_find_once(
        mongo, (sl_mongo_query){collection, filter, options, note_document, any}, err);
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
    const sl_boom_names *names = sl_config_names(self->config);
    const char *matches = sl_surveys[sl_other_survey(self->config->survey)]->boom.objects;
    sl_mongo *mongo = open_mongo(self, "database", "database", config, names->alerts);
    self->databases.database = mongo;
    if (!mongo)
        return;
    bool any;
    if (holds(mongo, names->objects, bson_new(), &any, &self->err) != STARLING_OK ||
        holds(mongo, matches, bson_new(), &any, &self->err) != STARLING_OK ||
        holds(mongo, names->alerts, bson_new(), &any, &self->err) != STARLING_OK ||
        sl_mongo_check_writable(mongo, &self->err) != STARLING_OK) {
        failed(self, "database", "give the user the readWrite role, and name the primary");
        return;
    }
    snprintf(self->found, sizeof self->found, "MongoDB at %s:%d: %s.%s %s", config->address.host,
             config->address.port, config->name, names->alerts, any ? "can be read" : "is empty");
    if (any)
        passed(self, "database");
    else
        warn(self, "database", self->found, "if BOOM has ingested alerts, check database.name");
}

static void warn_of_filter(void *self, const char *line)
{
    warn(self, "filters", line,
         "change the filter, or keep BOOM's workers: it would match no new alert");
}

static void check_dialect(checkup *self)
{
    sl_dialect *dialect = &self->databases.dialect;
    sl_mongo *mongo = self->databases.database;
    if (sl_dialect_choose(self->config, mongo, dialect, &self->err) != STARLING_OK) {
        failed(self, "boom", "give the user the readWrite role");
        return;
    }
    sl_buffer unwritten = {0};
    sl_name_unwritten_fields(self->config, dialect, NULL, &unwritten);
    snprintf(self->found, sizeof self->found, "%s%s%s", dialect->account,
             unwritten.size
                 ? ". starling never writes later BOOM's AppleCiDER, other fits and host summary: "
                 : "",
             sl_buffer_string(&unwritten));
    sl_buffer_free(&unwritten);
    passed(self, "boom");
    if (sl_filters_check(self->config, dialect, mongo, (sl_listener){warn_of_filter, self},
                         &self->err) != STARLING_OK)
        warn(self, "filters", self->err.message, "let the user read the collection `filters`");
}

typedef struct {
    size_t matches, with_mag;
} match_counts;

static bool count_matches(void *context, const bson_t *document)
{
    match_counts *counts = context;
    sl_member object = sl_member_of_document(document);
    sl_member match = sl_member_find(&object, "cross_matches.LSPSC.0");
    counts->matches += match.kind != SL_MEMBER_ABSENT;
    counts->with_mag += sl_member_find(&match, "mag_white").kind != SL_MEMBER_ABSENT;
    return true;
}

/* BOOM's shipped configuration projects `magwhite`, which the catalogue does not have. */
static void check_stars(checkup *self)
{
    static const char mend[] = "project mag_white, not magwhite, for LSPSC in crossmatch.lsst";
    const sl_config *config = self->config;
    if (sl_footprint_read(&self->databases.footprint, config->footprint, &self->err) !=
        STARLING_OK) {
        failed(self, "stars", "set starling.footprint to BOOM's data/ls_footprint_moc.fits");
        return;
    }
    match_counts counts = {0};
    if (self->databases.database) {
        bson_t *options =
            BCON_NEW("sort", "{", "$natural", BCON_INT32(-1), "}", "limit", BCON_INT64(200),
                     "projection", "{", "cross_matches.LSPSC", BCON_INT32(1), "}");
        sl_mongo_find_once(self->databases.database,
                           (sl_mongo_query){sl_config_names(config)->objects, bson_new(), options,
                                            count_matches, &counts},
                           NULL);
    }
    snprintf(self->found, sizeof self->found, "the footprint %s has %zu ranges", config->footprint,
             self->databases.footprint.count / 2);
    if (config->lspsc_listed && !config->lspsc_has_mag)
        warn(self, "stars",
             "the configuration's LSPSC matches lack mag_white, so near_brightstar is never true",
             mend);
    else if (counts.matches && !counts.with_mag)
        warn(self, "stars",
             "the newest objects' LSPSC matches lack mag_white, so near_brightstar is never true",
             mend);
    else if (!config->lspsc_listed && !counts.matches)
        warn(self, "stars", "crossmatch.lsst does not list LSPSC, so no alert is a star or hosted",
             "add that catalogue");
    else
        passed(self, "stars");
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
    if (!config->cutouts_in_s3 && !(self->databases.cutouts_database = open_mongo(
                                        self, "cutouts", "cutouts_storage", &config->cutouts,
                                        sl_config_names(config)->cutouts)))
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
    if (self.databases.database)
        check_dialect(&self);
    if (sl_needs_cutouts(config))
        check_cutouts(&self);
    else
        check_stars(&self);
    if (sl_needs_cutouts(config) && config->cutouts_in_s3)
        check_cache(&self);
    check_babamul(&self);
    sl_databases_close(&self.databases);
}
