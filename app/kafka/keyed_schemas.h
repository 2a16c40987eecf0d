/* Fink's messages are bare records. The schema is each message's key, or for a data transfer the
 * key of the messages in a second topic, TOPIC_schema. */
#pragma once

#include "kafka/address.h"
#include "kafka/client.h"

typedef struct {
    char topic[SL_KAFKA_MAX_TOPIC_BYTES + 1];
    sl_buffer schema; /* empty if it is no transfer */
    int64_t next_look_ns;
} sl_kafka_transfer;

/* Set the first two members, whose strings stay borrowed, and zero the rest. */
typedef struct {
    sl_kafka_options client;
    const char *group;
    sl_kafka_transfer *transfers;
    size_t count, capacity;
    sl_buffer container;
} sl_keyed_schemas;

/* Whether the message is one of a TOPIC_schema, and so holds no alert. */
bool sl_is_schema_message(const rd_kafka_message_t *message);

/* Gives the message as a packet: its value, or a container of its schema and its bare record. That
 * is borrowed until the next call. After STARLING_UNAVAILABLE it may be tried again. */
starling_status sl_message_packet(sl_keyed_schemas *schemas, const rd_kafka_message_t *message,
                                  sl_bytes *packet, starling_error *err);

void sl_keyed_schemas_free(sl_keyed_schemas *schemas);
