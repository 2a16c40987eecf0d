/* Addresses of the form kafka://HOST:PORT[,HOST:PORT...]/TOPIC. */
#pragma once

#include "base/error.h"

enum { SL_KAFKA_MAX_ADDRESS_BYTES = 2048, SL_KAFKA_MAX_TOPIC_BYTES = 249 /* Kafka's own limit */ };

typedef struct {
    char brokers[SL_KAFKA_MAX_ADDRESS_BYTES];
    /* A name, or a regular expression that starts with "^", as librdkafka takes them. */
    char topic[2 * SL_KAFKA_MAX_ADDRESS_BYTES];
} sl_kafka_address;

bool sl_is_kafka_address(const char *text);

/* TOPIC is a name, a name with "*" for any text, or a regular expression that starts with "^". */
starling_status sl_kafka_address_parse(const char *text, sl_kafka_address *address,
                                       starling_error *err);

bool sl_kafka_topic_character(char c); /* whether a topic's name may hold it */
