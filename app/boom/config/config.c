#include "boom/config/config.h"

#include "boom/config/yaml_tree.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

typedef enum {
    TEXT,
    REQUIRED_TEXT,
    INTEGER,
    SWITCH,
    STORE,   /* "mongo" or "s3", into a bool */
    VERSION, /* of BOOM */
    RULE,    /* a switch, or empty */
    DEVICES  /* a list or comma string of numbers, into text */
} setting_kind;

typedef struct {
    const char *path;
    setting_kind kind;
    size_t offset;
    const char *shipped;
    int min, max;
} setting;

#define AT(member) offsetof(sl_config, member)
#define IN_MONGO(server, member) (AT(server) + offsetof(sl_mongo_config, member))
#define MONGO_SETTINGS(key, server)                                                                \
    {key ".host", REQUIRED_TEXT, IN_MONGO(server, address.host), "localhost"},                     \
        {key ".port", INTEGER, IN_MONGO(server, address.port), "27017", 1, UINT16_MAX},            \
        {key ".name", REQUIRED_TEXT, IN_MONGO(server, name), "boom"},                              \
        {key ".username", TEXT, IN_MONGO(server, username), "mongoadmin"},                         \
        {key ".password", TEXT, IN_MONGO(server, password), ""},                                   \
        {key ".max_pool_size", INTEGER, IN_MONGO(server, max_pool_size), "200", 1, INT32_MAX},     \
        {key ".replica_set", TEXT, IN_MONGO(server, replica_set), ""},                             \
        {key ".srv", SWITCH, IN_MONGO(server, srv), "false"},                                      \
        {"starling." key "_options", TEXT, IN_MONGO(server, options), ""}

#define SHIPPED_REGION "local"
#define SHIPPED_ENDPOINT "http://rustfs:9000"

#define RULE_SETTING(name, of_lsst)                                                                \
    {"starling.boom_rules." #name, RULE, AT(boom_rules[SL_RULE_##name]), ""},

static const setting settings[] = {
    MONGO_SETTINGS("database", database),
    {"redis.host", REQUIRED_TEXT, AT(redis.host), "localhost"},
    {"redis.port", INTEGER, AT(redis.port), "6379", 1, UINT16_MAX},
    {"cutouts_storage.type", STORE, AT(cutouts_in_s3), "mongo"},
    MONGO_SETTINGS("cutouts_storage", cutouts),
    {"cutouts_storage.bucket_name", REQUIRED_TEXT, AT(s3.bucket_name), "boom-cutouts"},
    {"cutouts_storage.region", REQUIRED_TEXT, AT(s3.region), SHIPPED_REGION},
    {"cutouts_storage.endpoint_url", TEXT, AT(s3.endpoint_url), SHIPPED_ENDPOINT},
    {"cutouts_storage.access_key", TEXT, AT(s3.access_key), ""},
    {"cutouts_storage.secret_key", TEXT, AT(s3.secret_key), ""},
    {"cutouts_storage.cache.host", REQUIRED_TEXT, AT(s3.cache.host), "valkey-cutouts"},
    {"cutouts_storage.cache.port", INTEGER, AT(s3.cache.port), "6379", 1, UINT16_MAX},
    {"cutouts_storage.cache.ttl_seconds", INTEGER, AT(s3.cache_ttl_seconds), "30", 0, INT32_MAX},
    {"babamul.enabled", SWITCH, AT(babamul.enabled), "false"},
    {"babamul.retention_days", INTEGER, AT(babamul.retention_days), "3", 0, INT32_MAX},
    {"kafka.producer.server", REQUIRED_TEXT, AT(babamul.server), "localhost:9092"},
    {"gpu.enabled", SWITCH, AT(gpu_enabled), "false"},
    {"gpu.device_ids", DEVICES, AT(gpu_device_ids), "0"},
    {"starling.readers", INTEGER, AT(readers), "0", 0, SL_MAX_READERS},
    {"starling.lease_seconds", INTEGER, AT(lease_seconds), "10", 1, 3600},
    {"starling.batch_timeout_seconds", INTEGER, AT(batch_timeout_seconds), "120", 1, 86400},
    {"starling.retry_seconds", INTEGER, AT(retry_seconds), "300", 0, 86400},
    {"starling.metrics", TEXT, AT(metrics), ""},
    {"starling.footprint", REQUIRED_TEXT, AT(footprint), "data/ls_footprint_moc.fits"},
    {"starling.boom", VERSION, AT(boom), "auto"},
    SL_BOOM_RULES(RULE_SETTING)};

/* BOOM reads this one from the environment alone, under this name. */
static const setting partitions = {
    "KAFKA_NUM_PARTITIONS", INTEGER, AT(babamul.partitions), "15", 1, 100000};

static bool is_one_of(const char *text, const char *const words[4])
{
    for (int i = 0; i < 4; i++)
        if (strcasecmp(text, words[i]) == 0)
            return true;
    return false;
}

static starling_status store_switch(const char *text, bool *target, starling_error *err)
{
    *target = is_one_of(text, (const char *const[]){"true", "yes", "on", "1"});
    if (!*target && !is_one_of(text, (const char *const[]){"false", "no", "off", "0"}))
        return sl_fail(err, STARLING_BAD_INPUT, "expected true or false, not \"%.40s\"", text);
    return STARLING_OK;
}

static starling_status store_integer(const setting *row, const char *text, int *target,
                                     starling_error *err)
{
    char *end;
    double value = strtod(text, &end);
    if (end == text || end[strspn(end, " ")] || !(value >= row->min && value <= row->max) ||
        value != (int)value)
        return sl_fail(err, STARLING_BAD_INPUT, "expected an integer from %d to %d, not \"%.40s\"",
                       row->min, row->max, text);
    *target = (int)value;
    return STARLING_OK;
}

static starling_status store_version(const char *text, sl_boom_version *target, starling_error *err)
{
    for (*target = 0; *target < SL_BOOM_VERSIONS; ++*target)
        if (strcasecmp(text, sl_boom_version_names[*target]) == 0)
            return STARLING_OK;
    return sl_fail(err, STARLING_BAD_INPUT, "expected " SL_BOOM_CHOICES ", not \"%.40s\"", text);
}

static starling_status store_rule(const char *text, sl_rule_setting *target, starling_error *err)
{
    bool on;
    if (*text)
        SL_TRY(store_switch(text, &on, err));
    *target = !*text ? SL_AS_THE_VERSION : on ? SL_TURNED_ON : SL_TURNED_OFF;
    return STARLING_OK;
}

static starling_status store_devices(const char *text, char *target, starling_error *err)
{
    size_t used = 0;
    for (const char *at = text + strspn(text, "[], "); *at; at += strspn(at, "[], ")) {
        size_t digits = strspn(at, "0123456789");
        if (digits == 0)
            return sl_fail(err, STARLING_BAD_INPUT, "expected device numbers, not \"%.40s\"", text);
        if (used > 0)
            target[used++] = ',';
        memcpy(target + used, at, digits);
        used += digits;
        at += digits;
    }
    target[used] = '\0';
    return STARLING_OK;
}

static starling_status store(const setting *row, const char *text, sl_config *config,
                             starling_error *err)
{
    void *target = (char *)config + row->offset;
    size_t length = strlen(text);
    if (length >= SL_SETTING_SIZE)
        return sl_fail(err, STARLING_BAD_INPUT, "longer than %d bytes", SL_SETTING_SIZE - 1);
    switch (row->kind) {
    case INTEGER:
        return store_integer(row, text, target, err);
    case SWITCH:
        return store_switch(text, target, err);
    case VERSION:
        return store_version(text, target, err);
    case RULE:
        return store_rule(text, target, err);
    case DEVICES:
        return store_devices(text, target, err);
    case STORE:
        *(bool *)target = strcasecmp(text, "s3") == 0;
        if (!*(bool *)target && strcasecmp(text, "mongo") != 0)
            return sl_fail(err, STARLING_BAD_INPUT, "expected mongo or s3, not \"%.40s\"", text);
        return STARLING_OK;
    default:
        memcpy(target, text, length + 1);
        return STARLING_OK;
    }
}

typedef struct {
    yaml_document_t document;
    const sl_environment *environment;
    sl_buffer text;
} sources;

enum { VARIABLE_SIZE = 128 };

static void name_variable(const char *path, char variable[VARIABLE_SIZE])
{
    char *out = stpcpy(variable, "BOOM_");
    for (; *path; path++) {
        if (*path == '.')
            out = stpcpy(out, "__");
        else
            *out++ = (char)toupper((unsigned char)*path);
    }
    *out = '\0';
}

/* NULL if it is empty, too: Compose forwards an unset variable as an empty one. */
static const char *variable_value(const sources *from, const char *name)
{
    const char *text = sl_environment_get(from->environment, name);
    return text && *text ? text : NULL;
}

static starling_status apply(const setting *row, sources *from, sl_config *config,
                             starling_error *err)
{
    char variable[VARIABLE_SIZE];
    name_variable(row->path, variable);
    const char *text = variable_value(from, variable);
    if (text) {
        starling_status status = store(row, text, config, err);
        return status == STARLING_OK ? status : sl_wrap(err, status, "%s", variable);
    }

    yaml_node_t *node;
    SL_TRY(sl_yaml_find(&from->document, row->path, &node, err));
    if (!node)
        return store(row, row->shipped, config, err);
    sl_buffer_clear(&from->text);
    bool single = node->type == YAML_SCALAR_NODE || row->kind == DEVICES;
    starling_status status;
    if (!single || (!sl_yaml_is_null(node) && !sl_yaml_text(&from->document, node, &from->text)))
        status = sl_fail(err, STARLING_BAD_INPUT, "expected a single value");
    else if (from->text.failed)
        status = sl_out_of_memory(err);
    else {
        text = sl_buffer_string(&from->text);
        status = store(row, *text || row->kind == TEXT ? text : row->shipped, config, err);
    }
    return status == STARLING_OK
               ? status
               : sl_wrap(err, status, "line %zu: %s", node->start_mark.line + 1, row->path);
}

/* Other keys are BOOM's business, but a misspelt one of ours would be ignored in silence. */
static starling_status check_own_keys(yaml_document_t *document, const char *section,
                                      starling_error *err)
{
    yaml_node_t *own;
    SL_TRY(sl_yaml_find(document, section, &own, err));
    if (!own || own->type != YAML_MAPPING_NODE)
        return STARLING_OK;
    for (const yaml_node_pair_t *pair = own->data.mapping.pairs.start;
         pair < own->data.mapping.pairs.top; pair++) {
        const yaml_node_t *key = yaml_document_get_node(document, pair->key);
        char path[VARIABLE_SIZE];
        snprintf(path, sizeof path, "%s.%s", section,
                 key->type == YAML_SCALAR_NODE ? (const char *)key->data.scalar.value : "?");
        bool known = strcmp(path + strlen(section), ".<<") == 0 ||
                     strcasecmp(path, "starling.boom_rules") == 0;
        for (size_t i = 0; i < SL_COUNT(settings); i++)
            known |= strcasecmp(path, settings[i].path) == 0;
        if (!known)
            return sl_fail(err, STARLING_BAD_INPUT, "line %zu: there is no setting %s",
                           key->start_mark.line + 1, path);
    }
    return STARLING_OK;
}

/* BOOM reads a missing endpoint as AWS, and its overlay for AWS sets the variable to nothing, over
 * the shipped endpoint in the YAML. The shipped region is none of AWS's. */
static starling_status choose_endpoint(sources *from, sl_s3_config *s3, starling_error *err)
{
    yaml_node_t *node;
    SL_TRY(sl_yaml_find(&from->document, "cutouts_storage.endpoint_url", &node, err));
    const char *variable =
        sl_environment_get(from->environment, "BOOM_CUTOUTS_STORAGE__ENDPOINT_URL");
    if ((variable ? !*variable : !node) && strcmp(s3->region, SHIPPED_REGION) != 0)
        s3->endpoint_url[0] = '\0';
    return STARLING_OK;
}

/* The value of a key of any mapping; NULL if there is none. */
static yaml_node_t *value_of(yaml_document_t *document, const yaml_node_t *mapping,
                             const char *name)
{
    if (!mapping || mapping->type != YAML_MAPPING_NODE)
        return NULL;
    for (const yaml_node_pair_t *pair = mapping->data.mapping.pairs.start;
         pair < mapping->data.mapping.pairs.top; pair++) {
        const yaml_node_t *key = yaml_document_get_node(document, pair->key);
        if (key->type == YAML_SCALAR_NODE &&
            strcmp((const char *)key->data.scalar.value, name) == 0)
            return yaml_document_get_node(document, pair->value);
    }
    return NULL;
}

static starling_status look_for_lspsc(yaml_document_t *document, sl_config *config,
                                      starling_error *err)
{
    yaml_node_t *list;
    SL_TRY(sl_yaml_find(document, "crossmatch.lsst", &list, err));
    if (!list || list->type != YAML_SEQUENCE_NODE)
        return STARLING_OK;
    for (const yaml_node_item_t *item = list->data.sequence.items.start;
         item < list->data.sequence.items.top; item++) {
        const yaml_node_t *match = yaml_document_get_node(document, *item);
        const yaml_node_t *name = value_of(document, match, "catalog");
        if (!name || name->type != YAML_SCALAR_NODE ||
            strcmp((const char *)name->data.scalar.value, "LSPSC") != 0)
            continue;
        config->lspsc_listed = true;
        config->lspsc_has_mag =
            value_of(document, value_of(document, match, "projection"), "mag_white");
    }
    return STARLING_OK;
}

static starling_status apply_all(sources *from, sl_config *config, starling_error *err)
{
    char path[VARIABLE_SIZE];
    snprintf(path, sizeof path, "workers.%s.enrichment.batch_size", sl_config_names(config)->key);
    SL_TRY(
        apply(&(setting){path, INTEGER, AT(batch_size), "750", 1, UINT16_MAX}, from, config, err));
    for (size_t i = 0; i < SL_COUNT(settings); i++)
        SL_TRY(apply(&settings[i], from, config, err));
    SL_TRY(check_own_keys(&from->document, "starling", err));
    SL_TRY(check_own_keys(&from->document, "starling.boom_rules", err));
    SL_TRY(look_for_lspsc(&from->document, config, err));
    SL_TRY(choose_endpoint(from, &config->s3, err));

    const char *text = variable_value(from, partitions.path);
    starling_status status = store(&partitions, text ? text : partitions.shipped, config, err);
    return status == STARLING_OK ? status : sl_wrap(err, status, "%s", partitions.path);
}

starling_status sl_config_parse(sl_bytes yaml, const sl_environment *environment,
                                sl_survey_id survey, sl_config *config, starling_error *err)
{
    sources from = {.environment = environment};
    SL_TRY(sl_yaml_parse(yaml, &from.document, err));
    memset(config, 0, sizeof *config);
    config->survey = survey;
    starling_status status = apply_all(&from, config, err);
    yaml_document_delete(&from.document);
    sl_buffer_free(&from.text);
    return status;
}

static starling_status load_dotenv(sl_environment *environment, sl_buffer *text,
                                   starling_error *err)
{
    static const char *const paths[] = {".env", "../.env"};
    for (size_t i = 0; i < SL_COUNT(paths); i++) {
        struct stat about;
        if (stat(paths[i], &about) != 0 || S_ISDIR(about.st_mode)) /* a folder is a Python venv */
            continue;
        SL_TRY(sl_buffer_read_file(text, paths[i], SL_MAX_CONFIG_BYTES, err));
        starling_status status = sl_environment_parse(environment, sl_buffer_bytes(text), err);
        return status == STARLING_OK ? status : sl_wrap(err, status, "%s", paths[i]);
    }
    return STARLING_OK;
}

starling_status sl_config_load(const char *path, sl_survey_id survey, sl_config *config,
                               starling_error *err)
{
    sl_environment environment = {.process = (const char *const *)environ};
    sl_buffer text = {0};
    starling_status status = load_dotenv(&environment, &text, err);
    if (status == STARLING_OK)
        status = sl_buffer_read_file(&text, path, SL_MAX_CONFIG_BYTES, err);
    if (status == STARLING_OK) {
        status = sl_config_parse(sl_buffer_bytes(&text), &environment, survey, config, err);
        if (status != STARLING_OK)
            sl_error_prefix(err, "%s", path);
    }
    sl_buffer_free(&text);
    sl_environment_free(&environment);
    return status;
}
