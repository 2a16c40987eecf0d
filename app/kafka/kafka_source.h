/* Alerts from a Kafka topic, each message of which is an Avro container. */
#pragma once

#include "kafka/settings.h"
#include "pipeline/source.h"
#include "survey/packet.h"

/* `keep_folder` and `packets` are borrowed until the source is closed. */
typedef struct {
    const char *address; /* kafka://HOST:PORT/TOPIC */
    const char *group;
    bool until_end;          /* stop at the end that each partition has when it is assigned */
    const char *keep_folder; /* receives the messages that cannot be read; may be NULL */
    const sl_packet_options *packets;
    sl_kafka_user_settings settings;
    sl_listener listener;
} sl_kafka_source_options;

starling_status sl_kafka_source_open(const sl_kafka_source_options *options, sl_source **source,
                                     starling_error *err);
