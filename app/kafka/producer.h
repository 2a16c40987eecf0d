/* Publishes messages and finds out whether they arrived. For one thread at a time. */
#pragma once

#include "kafka/client.h"

typedef struct sl_kafka_producer sl_kafka_producer;

/* Does not wait for a broker. */
starling_status sl_kafka_producer_open(const sl_kafka_options *options,
                                       sl_kafka_producer **producer, starling_error *err);

/* Waits until a broker answers, for at most SL_KAFKA_FIRST_ANSWER_NS. */
starling_status sl_kafka_producer_connect(sl_kafka_producer *producer, starling_error *err);

/* Copies the message into a queue, and waits while that is full. `key.data` may be NULL. */
starling_status sl_kafka_send(sl_kafka_producer *producer, const char *topic, sl_bytes key,
                              sl_bytes value, starling_error *err);

/* The same, and `*outcome` receives this message's own fate, by the end of the next flush. */
starling_status sl_kafka_send_tracked(sl_kafka_producer *producer, const char *topic, sl_bytes key,
                                      sl_bytes value, rd_kafka_resp_err_t *outcome,
                                      starling_error *err);

/* Waits until every message has been delivered or given up on, which takes message.timeout.ms at
 * most. Fails if any was given up on since the last flush. */
starling_status sl_kafka_flush(sl_kafka_producer *producer, starling_error *err);

rd_kafka_t *sl_kafka_producer_handle(const sl_kafka_producer *producer); /* for admin requests */

/* Drops what has not been flushed. Accepts NULL. */
void sl_kafka_producer_close(sl_kafka_producer *producer);
