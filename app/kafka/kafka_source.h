/* Alerts from a Kafka topic, each message of which is a packet or one of Fink's bare records. */
#pragma once

#include "kafka/settings.h"
#include "pipeline/source.h"
#include "survey/packet.h"

/* All of it is borrowed until the source is closed. */
typedef struct {
    const char *address; /* kafka://HOST:PORT/TOPIC */
    const char *group;
    bool until_end;          /* stop at the end that each partition has when it is assigned */
    bool holds_offsets;      /* commit none until sl_kafka_source_release */
    const char *keep_folder; /* receives the messages that cannot be read; may be NULL */
    const sl_packet_options *packets;
    sl_kafka_user_settings settings;
    sl_listener listener;
} sl_kafka_source_options;

starling_status sl_kafka_source_open(const sl_kafka_source_options *options, sl_source **source,
                                     starling_error *err);

/* Lets a source that holds its offsets commit them as it closes. Call it once reading is over. */
void sl_kafka_source_release(sl_source *source);
