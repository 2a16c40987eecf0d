/* Results to a Kafka topic: one JSON row a message, keyed by object. */
#pragma once

#include "kafka/settings.h"
#include "pipeline/sink.h"
#include "record/fields.h"

typedef struct {
    const char *address; /* kafka://HOST:PORT/TOPIC */
    const sl_schema *schema;
    sl_kafka_user_settings settings;
    sl_listener listener;
} sl_kafka_sink_options;

/* Fails if no broker answers at first. A later outage makes a flush wait until it is over. */
starling_status sl_kafka_sink_open(const sl_kafka_sink_options *options, sl_sink **sink,
                                   starling_error *err);
