#include "kafka/expiry.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    uint64_t count;
    const rd_kafka_topic_partition_t *first; /* that lost any */
} losses;

static void add_loss(losses *lost, const rd_kafka_topic_partition_t *partition, int64_t count)
{
    if (count <= 0)
        return;
    lost->count += (uint64_t)count;
    lost->first = lost->first ? lost->first : partition;
}

static void tell_of(const sl_kafka_client *client, losses lost, const char *when)
{
    if (lost.count > 0)
        sl_tell(&client->listener,
                "kafka: %" PRIu64 " %s expired %s, the first in %s, partition %" PRId32, lost.count,
                lost.count == 1 ? "message" : "messages", when, lost.first->topic,
                lost.first->partition);
}

static bool starts_at_earliest(const rd_kafka_t *handle)
{
    char reset[16] = "";
    rd_kafka_conf_get(rd_kafka_conf((rd_kafka_t *)handle), "auto.offset.reset", reset,
                      &(size_t){sizeof reset});
    return strcmp(reset, "smallest") == 0; /* librdkafka's first name for it */
}

static void expect(sl_expiry *expiry, const rd_kafka_topic_partition_t *partition, int64_t offset)
{
    rd_kafka_topic_partition_list_del(expiry->next, partition->topic, partition->partition);
    rd_kafka_topic_partition_list_add(expiry->next, partition->topic, partition->partition)
        ->offset = offset;
}

/* A group that has committed anything was meant to read a new partition from its very start. */
static void compare(sl_expiry *expiry, const sl_kafka_client *client,
                    const rd_kafka_topic_partition_list_t *committed,
                    const rd_kafka_topic_partition_list_t *starts,
                    rd_kafka_topic_partition_list_t *to_commit)
{
    bool earliest = starts_at_earliest(client->handle), group_is_new = true;
    for (int i = 0; i < committed->cnt; i++)
        group_is_new &= committed->elems[i].offset < 0;
    losses lost = {0};
    for (int i = 0; i < committed->cnt; i++) {
        const rd_kafka_topic_partition_t *done = &committed->elems[i];
        const rd_kafka_topic_partition_t *start =
            rd_kafka_topic_partition_list_find(starts, done->topic, done->partition);
        if (done->err || start->err || start->offset < 0 || (done->offset < 0 && !earliest))
            continue;
        add_loss(&lost, done, start->offset - SL_MAX(done->offset, 0));
        expect(expiry, done, SL_MAX(done->offset, start->offset));
        if (earliest && done->offset < start->offset)
            rd_kafka_topic_partition_list_add(to_commit, done->topic, done->partition)->offset =
                start->offset;
    }
    tell_of(client, lost, group_is_new ? "before this group began" : "unread");
    expiry->uncounted += group_is_new ? 0 : lost.count;
}

void sl_expiry_begin(sl_expiry *expiry, const sl_kafka_client *client,
                     const rd_kafka_topic_partition_list_t *partitions)
{
    if (partitions->cnt == 0)
        return;
    rd_kafka_topic_partition_list_t *committed = rd_kafka_topic_partition_list_copy(partitions);
    rd_kafka_topic_partition_list_t *starts =
        sl_kafka_offsets(client, partitions, RD_KAFKA_OFFSET_BEGINNING);
    rd_kafka_topic_partition_list_t *to_commit = rd_kafka_topic_partition_list_new(partitions->cnt);
    if (!rd_kafka_committed(client->handle, committed, SL_KAFKA_QUERY_MS))
        compare(expiry, client, committed, starts, to_commit);
    if (to_commit->cnt > 0)
        rd_kafka_commit(client->handle, to_commit, true);
    rd_kafka_topic_partition_list_destroy(to_commit);
    rd_kafka_topic_partition_list_destroy(starts);
    rd_kafka_topic_partition_list_destroy(committed);
}

/* Transactions and compaction leave gaps too, so only the part below the log's start is a loss. */
void sl_expiry_follow(sl_expiry *expiry, const sl_kafka_client *client,
                      const rd_kafka_message_t *message)
{
    const char *topic = rd_kafka_topic_name(message->rkt);
    rd_kafka_topic_partition_t *next =
        rd_kafka_topic_partition_list_find(expiry->next, topic, message->partition);
    if (!next)
        next = rd_kafka_topic_partition_list_add(expiry->next, topic, message->partition);
    int64_t start, end;
    if (next->offset >= 0 && message->offset > next->offset &&
        !rd_kafka_get_watermark_offsets(client->handle, topic, message->partition, &start, &end)) {
        losses lost = {0};
        add_loss(&lost, next, SL_MIN(start, message->offset) - next->offset);
        tell_of(client, lost, "unread");
        expiry->uncounted += lost.count;
    }
    next->offset = message->offset + !message->err;
}
