#include "kafka/dead_topics.h"

#include <regex.h>
#include <string.h>

#define GATHER_NS (500 * SL_MS)

void sl_dead_topics_add(sl_dead_topics *dead, const char *topic, rd_kafka_resp_err_t cause)
{
    const char *names = sl_buffer_string(&dead->names);
    for (const char *name = names; name < names + dead->names.size; name += strlen(name) + 1)
        if (strcmp(name, topic) == 0)
            return;
    sl_buffer_append(&dead->names, topic, strlen(topic) + 1);
    if (dead->untold++ == 0)
        sl_error_set(&dead->first, STARLING_IO_ERROR, "%s (%s)", topic, rd_kafka_err2str(cause));
    dead->tell_ns = sl_now_ns() + GATHER_NS;
}

bool sl_dead_topics_tell(sl_dead_topics *dead, const sl_listener *listener, bool now)
{
    if (dead->untold == 0 || (!now && sl_now_ns() < dead->tell_ns))
        return false;
    sl_tell(listener, "kafka: passing over %zu %s that the brokers do not serve now%s %s",
            dead->untold, dead->untold == 1 ? "topic" : "topics",
            dead->untold == 1 ? ":" : ", such as", dead->first.message);
    dead->untold = 0;
    return true;
}

static const rd_kafka_metadata_t *list_topics(rd_kafka_t *handle)
{
    const rd_kafka_metadata_t *listing = NULL;
    return rd_kafka_metadata(handle, 1, NULL, &listing, SL_KAFKA_QUERY_MS) ? NULL : listing;
}

/* No error if it is alive. `partition` may be RD_KAFKA_PARTITION_UA, for any of them. */
static rd_kafka_resp_err_t fault_of(const rd_kafka_metadata_topic_t *topic, int32_t partition)
{
    if (topic->err)
        return topic->err;
    for (int i = 0; i < topic->partition_cnt; i++)
        if (topic->partitions[i].leader >= 0 &&
            (partition == RD_KAFKA_PARTITION_UA || topic->partitions[i].id == partition))
            return RD_KAFKA_RESP_ERR_NO_ERROR;
    return RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
}

static rd_kafka_resp_err_t listed_fault(const rd_kafka_metadata_t *listing, const char *topic,
                                        int32_t partition)
{
    for (int i = 0; i < listing->topic_cnt; i++)
        if (strcmp(listing->topics[i].topic, topic) == 0)
            return fault_of(&listing->topics[i], partition);
    return RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
}

rd_kafka_topic_partition_list_t *sl_dead_topics_sift(sl_dead_topics *dead, rd_kafka_t *handle,
                                                     rd_kafka_topic_partition_list_t *partitions)
{
    rd_kafka_topic_partition_list_t *led = rd_kafka_topic_partition_list_new(partitions->cnt);
    const rd_kafka_metadata_t *listing = partitions->cnt ? list_topics(handle) : NULL;
    if (!listing)
        return led;
    for (int i = partitions->cnt - 1; i >= 0; i--) {
        const rd_kafka_topic_partition_t *one = &partitions->elems[i];
        rd_kafka_resp_err_t fault = listed_fault(listing, one->topic, RD_KAFKA_PARTITION_UA);
        if (fault) {
            sl_dead_topics_add(dead, one->topic, fault);
            rd_kafka_topic_partition_list_del_by_idx(partitions, i);
        } else if (!listed_fault(listing, one->topic, one->partition)) {
            rd_kafka_topic_partition_list_add(led, one->topic, one->partition);
        }
    }
    rd_kafka_metadata_destroy(listing);
    return led;
}

bool sl_all_topics_are_dead(rd_kafka_t *handle, const char *subscription)
{
    regex_t pattern;
    bool is_pattern = subscription[0] == '^';
    if (is_pattern && regcomp(&pattern, subscription, REG_EXTENDED | REG_NOSUB) != 0)
        return false;
    const rd_kafka_metadata_t *listing = list_topics(handle);
    int matching = 0, dead = 0;
    for (int i = 0; listing && i < listing->topic_cnt; i++) {
        const rd_kafka_metadata_topic_t *topic = &listing->topics[i];
        if (is_pattern ? regexec(&pattern, topic->topic, 0, NULL, 0) != 0
                       : strcmp(subscription, topic->topic) != 0)
            continue;
        matching++;
        dead += fault_of(topic, RD_KAFKA_PARTITION_UA) != RD_KAFKA_RESP_ERR_NO_ERROR;
    }
    if (listing)
        rd_kafka_metadata_destroy(listing);
    if (is_pattern)
        regfree(&pattern);
    return matching > 0 && dead == matching;
}
