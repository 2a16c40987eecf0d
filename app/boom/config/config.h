/* The part of BOOM's configuration that the enrichment worker reads, and starling's own settings.
 */
#pragma once

#include "boom/config/dotenv.h"
#include "survey/survey.h"

enum { SL_MAX_CONFIG_BYTES = 1 << 20, SL_SETTING_SIZE = 1024, SL_MAX_READERS = 64 };

typedef char sl_setting[SL_SETTING_SIZE];

typedef struct {
    sl_setting host;
    int port;
} sl_address;

typedef struct {
    sl_address address;
    sl_setting name, username, password, replica_set;
    sl_setting options; /* more of the URI's query, such as "tls=true" */
    int max_pool_size;
    bool srv;
} sl_mongo_config;

typedef struct {
    sl_setting bucket_name, region, access_key, secret_key;
    sl_setting endpoint_url; /* empty: AWS */
    sl_address cache;
    int cache_ttl_seconds;
} sl_s3_config;

typedef struct {
    bool enabled;
    sl_setting server;
    int retention_days, partitions;
} sl_babamul_config;

typedef enum { SL_AS_THE_VERSION, SL_TURNED_OFF, SL_TURNED_ON } sl_rule_setting;

/* Holds no pointers. */
typedef struct {
    sl_survey_id survey; /* whose worker reads it */
    sl_mongo_config database;
    sl_address redis;
    bool cutouts_in_s3;
    sl_mongo_config cutouts;
    sl_s3_config s3;
    sl_babamul_config babamul;
    bool gpu_enabled;
    sl_setting gpu_device_ids; /* "0,1" */
    int batch_size;
    int readers; /* 0: chosen from the threads */
    int lease_seconds, batch_timeout_seconds, retry_seconds;
    sl_setting metrics; /* "HOST:PORT", "off", or empty for the default */
    sl_boom_version boom;
    sl_rule_setting boom_rules[SL_BOOM_RULE_COUNT];
    sl_setting footprint;             /* the file of the Legacy Surveys' coverage */
    bool lspsc_listed, lspsc_has_mag; /* in crossmatch.lsst; with mag_white in its projection */
} sl_config;

static inline const sl_boom_names *sl_config_names(const sl_config *config)
{
    return &sl_surveys[config->survey]->boom;
}

/* BOOM_A__B in the environment overrides `a.b` in the YAML, which overrides BOOM's shipped value.
 * An error names the setting and never quotes a secret. */
starling_status sl_config_parse(sl_bytes yaml, const sl_environment *environment,
                                sl_survey_id survey, sl_config *config, starling_error *err);

/* The same from a file, the process's environment, and the .env file in the working directory or
 * else its parent. */
starling_status sl_config_load(const char *path, sl_survey_id survey, sl_config *config,
                               starling_error *err);
