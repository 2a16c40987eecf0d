/* librdkafka's configuration: starling's defaults, then the user's, then what starling relies on.
 */
#pragma once

#include "base/error.h"

#include <librdkafka/rdkafka.h>

enum { SL_KAFKA_MAX_PROPERTIES_BYTES = 1 << 20 };

/* A list of these ends in a NULL key. */
typedef struct {
    const char *key, *value;
} sl_kafka_setting;

/* The user's. A key that starts with "consumer." or "producer." is for that side alone. */
typedef struct {
    const char *file;         /* a properties file, or NULL */
    const char *const *pairs; /* KEY=VALUE; these win over the file */
    size_t pair_count;
} sl_kafka_user_settings;

/* `list` may be NULL. */
starling_status sl_kafka_set(rd_kafka_conf_t *conf, const sl_kafka_setting *list,
                             starling_error *err);

starling_status sl_kafka_set_user(rd_kafka_conf_t *conf, rd_kafka_type_t side,
                                  const sl_kafka_user_settings *user, starling_error *err);
