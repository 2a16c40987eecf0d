#include "boom/enrichment_set.h"

#include "base/path.h"

#include <time.h>

#define SETS "enrichment_sets"
#define OWN_DERIVATION "starling"

static bool take_id(void *id, const bson_t *document)
{
    sl_member set = sl_member_of_document(document);
    *(int64_t *)id = sl_member_find(&set, "_id").integer;
    return true;
}

/* `*id` is 0 if none matches. Frees the filter. */
static starling_status first_match(sl_mongo *database, bson_t *filter, int64_t *id,
                                   starling_error *err)
{
    *id = 0;
    bson_t *options = BCON_NEW("sort", "{", "_id", BCON_INT32(1), "}", "limit", BCON_INT64(1));
    return sl_mongo_find_once(database, (sl_mongo_query){SETS, filter, options, take_id, id}, err);
}

starling_status sl_enrichment_set_of_booms_exists(sl_mongo *database, bool *exists,
                                                  starling_error *err)
{
    int64_t id;
    SL_TRY(first_match(
        database, BCON_NEW("derivations." OWN_DERIVATION, "{", "$exists", BCON_BOOL(false), "}"),
        &id, err));
    *exists = id != 0;
    return STARLING_OK;
}

static starling_status run(sl_mongo *database, bson_t *command, int64_t *next_id,
                           starling_error *err)
{
    bson_t reply;
    starling_status status = sl_mongo_command(database, command, &reply, err);
    sl_member answer = sl_member_of_document(&reply),
              refusal = sl_member_find(&answer, "writeErrors.0.errmsg");
    if (next_id)
        *next_id = sl_member_find(&answer, "value.next_id").integer;
    if (status == STARLING_OK && sl_member_text(&refusal))
        status = sl_fail(err, STARLING_IO_ERROR, "recording the enrichment set: %s",
                         sl_member_text(&refusal));
    bson_destroy(&reply);
    return status;
}

static int by_name(const void *a, const void *b)
{
    return strcmp((*(const sl_model *const *)a)->name, (*(const sl_model *const *)b)->name);
}

static void describe_models(const sl_model_set *set, bson_t *row, sl_buffer *hashed)
{
    const sl_model *sorted[SL_MAX_MODELS];
    for (int i = 0; i < set->count; i++)
        sorted[i] = &set->models[i];
    qsort((void *)sorted, (size_t)set->count, sizeof(sl_model *), by_name);
    bson_t models;
    BSON_APPEND_DOCUMENT_BEGIN(row, "models", &models);
    for (int i = 0; i < set->count; i++) {
        /* "acai_h.d1_dnn_20201130.onnx" is named "d1_dnn_20201130". */
        const char *field = sorted[i]->name, *file = sl_file_name(sorted[i]->path);
        file +=
            strncmp(file, field, strlen(field)) == 0 && file[strlen(field)] ? strlen(field) + 1 : 0;
        const char *end = strstr(file, ".onnx");
        char name[SL_NAME_SIZE];
        snprintf(name, sizeof name, "%.*s", end ? (int)(end - file) : SL_NAME_SIZE, file);
        BCON_APPEND(&models, field, "{", "name", BCON_UTF8(name), "sha256",
                    BCON_UTF8(sorted[i]->sha256), "}");
        sl_buffer_printf(hashed, "%s%s", field, sorted[i]->sha256);
    }
    bson_append_document_end(row, &models);
}

/* BOOM's versions of what starling writes too, by name. starling's own says which rules are off. */
static void describe_derivations(const sl_boom_rules *rules, bool fits, bson_t *row,
                                 sl_buffer *hashed)
{
    int32_t rules_off = 0;
    for (int rule = 0; rule < SL_BOOM_RULE_COUNT; rule++)
        rules_off |= !rules->on[rule] << rule;
    const struct {
        const char *name;
        int32_t version;
    } all[] = {
        {"crossmatch_flags", 1},         {"detection_history", 2}, {"photstats", 1}, {"sso", 1},
        {OWN_DERIVATION, 1 + rules_off}, {"villar_fit", fits}};
    bson_t derivations;
    BSON_APPEND_DOCUMENT_BEGIN(row, "derivations", &derivations);
    for (size_t i = 0; i < SL_COUNT(all); i++)
        if (all[i].version) {
            BSON_APPEND_INT32(&derivations, all[i].name, all[i].version);
            sl_buffer_printf(hashed, "%s%d", all[i].name, (int)all[i].version);
        }
    bson_append_document_end(row, &derivations);
}

/* Workers that start together may each add a row. They then all use the first. */
static starling_status find_or_add(sl_mongo *database, bson_t *row, const char *fingerprint,
                                   int64_t *id, starling_error *err)
{
    SL_TRY(first_match(database, BCON_NEW("fingerprint", BCON_UTF8(fingerprint)), id, err));
    if (*id)
        return STARLING_OK;
    SL_TRY(run(database,
               BCON_NEW("findAndModify", "enrichment_set_counters", "query", "{", "_id",
                        "enrichment_set", "}", "update", "{", "$inc", "{", "next_id", BCON_INT64(1),
                        "}", "}", "upsert", BCON_BOOL(true), "new", BCON_BOOL(true)),
               id, err));
    BCON_APPEND(row, "_id", BCON_INT64(*id), "fingerprint", BCON_UTF8(fingerprint), "first_seen",
                BCON_DOUBLE((double)time(NULL)));
    SL_TRY(run(database, BCON_NEW("insert", SETS, "documents", "[", BCON_DOCUMENT(row), "]"), NULL,
               err));
    return first_match(database, BCON_NEW("fingerprint", BCON_UTF8(fingerprint)), id, err);
}

starling_status sl_enrichment_set_find(const sl_databases *databases, const sl_engine_info *engine,
                                       int64_t *id, starling_error *err)
{
    const char *survey = sl_config_names(databases->config)->key;
    bson_t *row = BCON_NEW("survey", BCON_UTF8(survey));
    sl_buffer hashed = {0};
    sl_buffer_text(&hashed, survey);
    describe_models(engine->models, row, &hashed);
    describe_derivations(&databases->dialect.rules, engine->fits, row, &hashed);
    char fingerprint[SL_SHA256_HEX_SIZE];
    starling_status status = !hashed.failed && sl_sha256_hex(sl_buffer_bytes(&hashed), fingerprint)
                                 ? find_or_add(databases->database, row, fingerprint, id, err)
                                 : sl_out_of_memory(err);
    sl_buffer_free(&hashed);
    bson_destroy(row);
    return status;
}

starling_status sl_enrichment_set_make_current(const sl_databases *databases, int64_t id,
                                               starling_error *err)
{
    return run(databases->database,
               BCON_NEW("update", "enrichment_current", "updates", "[", "{", "q", "{", "_id",
                        BCON_UTF8(sl_config_names(databases->config)->key), "}", "u", "{", "$set",
                        "{", "set_id", BCON_INT64(id), "updated_at", BCON_INT64(time(NULL)), "}",
                        "}", "upsert", BCON_BOOL(true), "}", "]"),
               NULL, err);
}

starling_status sl_enrichment_set_stamp(const sl_databases *databases, int64_t candid, int64_t id,
                                        starling_error *err)
{
    bson_t reply;
    starling_status status = sl_mongo_command(
        databases->database,
        BCON_NEW("update", BCON_UTF8(sl_mongo_collection(databases->database)), "updates", "[", "{",
                 "q", "{", "_id", BCON_INT64(candid), "}", "u", "{", "$set", "{", "enrichment_set",
                 BCON_INT64(id), "}", "}", "}", "]"),
        &reply, err);
    bson_destroy(&reply); /* an alert that refuses it is a dead letter already */
    return status;
}
