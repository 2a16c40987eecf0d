/* Messages that the brokers deleted before the group had read them. */
#pragma once

#include "kafka/client.h"

typedef struct {
    rd_kafka_topic_partition_list_t *next; /* the offset that is due next from each partition */
    uint64_t uncounted;                    /* expired, and not yet given to the pipeline's count */
} sl_expiry;

/* For partitions that are about to be assigned: compares what the group has committed with what the
 * brokers still hold, and commits the start of that, so that a loss is counted once and a later one
 * can be seen. */
void sl_expiry_begin(sl_expiry *expiry, const sl_kafka_client *client,
                     const rd_kafka_topic_partition_list_t *partitions);

/* For each message, and each end of a partition. */
void sl_expiry_follow(sl_expiry *expiry, const sl_kafka_client *client,
                      const rd_kafka_message_t *message);
