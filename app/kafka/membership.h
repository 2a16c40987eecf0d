/* A consumer's subscription and partitions, as far as its poll loop needs them. */
#pragma once

#include "kafka/consumer.h"

#define SL_KAFKA_LONG_SILENCE_NS (10 * SL_SECOND)

enum { SL_KAFKA_POLL_MS = 20 };

/* Answers the revocation that is pending. */
void sl_kafka_give_up_partitions(sl_kafka_consumer *self);

/* Subscribes anew once a date in the topic's name stands for another night. */
starling_status sl_kafka_follow_the_nights(sl_kafka_consumer *self, starling_error *err);
