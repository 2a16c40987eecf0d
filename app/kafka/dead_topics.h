/* Topics that the brokers list but do not serve, as ZTF's do with its expired nights. */
#pragma once

#include "base/buffer.h"
#include "kafka/client.h"

/* All zeros is empty. */
typedef struct {
    sl_buffer names;      /* each followed by its NUL */
    size_t untold;        /* the last so many of them */
    starling_error first; /* of those, with its cause */
    int64_t tell_ns;
} sl_dead_topics;

void sl_dead_topics_add(sl_dead_topics *dead, const char *topic, rd_kafka_resp_err_t cause);

/* Names the new ones in one line, once no more are coming in, or else `now`. True if it did. */
bool sl_dead_topics_tell(sl_dead_topics *dead, const sl_listener *listener, bool now);

/* Asks the brokers. Adds the dead topics among `partitions`, and deletes their partitions from that
 * list. Returns a new list of those that have a leader, and so can be asked about. */
rd_kafka_topic_partition_list_t *sl_dead_topics_sift(sl_dead_topics *dead, rd_kafka_t *handle,
                                                     rd_kafka_topic_partition_list_t *partitions);

/* True if the brokers list topics that the subscription matches, and serve none of them. */
bool sl_all_topics_are_dead(rd_kafka_t *handle, const char *subscription);
