/* Addresses of the form kafka://HOST:PORT[,HOST:PORT...]/TOPIC. */
#pragma once

#include "base/buffer.h"

enum { SL_KAFKA_MAX_ADDRESS_BYTES = 2048, SL_KAFKA_MAX_TOPIC_BYTES = 249 /* Kafka's own limit */ };

enum { SL_KAFKA_MOST_NIGHTS_BACK = 30 };

typedef struct {
    char brokers[SL_KAFKA_MAX_ADDRESS_BYTES];
    /* A name, or a regular expression that starts with "^", as librdkafka takes them. */
    char topic[2 * SL_KAFKA_MAX_ADDRESS_BYTES];
    int nights_back; /* if the expression has a "{date...}" still to be filled in */
} sl_kafka_address;

bool sl_is_kafka_address(const char *text);

/* TOPIC is a name, a name with "*" for any text, or a regular expression that starts with "^".
 * It may hold one "{date}", for today and yesterday, or "{date-N}", for today and N days before. */
starling_status sl_kafka_address_parse(const char *text, sl_kafka_address *address,
                                       starling_error *err);

/* Appends the topic, with the dates of these days (UTC, counted from 1970) for its "{date}". */
void sl_kafka_address_topic(const sl_kafka_address *address, int64_t first_day, int64_t last_day,
                            sl_buffer *topic);

bool sl_kafka_topic_character(char c); /* whether a topic's name may hold it */
