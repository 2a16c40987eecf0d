/* What a consumer makes of each poll. membership.c opens and closes it. */
#include "kafka/membership.h"

#include <inttypes.h>
#include <string.h>

/* False for a message that came after the end which this run stops at. */
static bool advance_to_end(sl_kafka_consumer *self, const rd_kafka_message_t *message)
{
    const char *topic = rd_kafka_topic_name(message->rkt);
    const rd_kafka_topic_partition_t *end =
        rd_kafka_topic_partition_list_find(self->unfinished, topic, message->partition);
    bool wanted = end && message->offset < end->offset;
    if (end && (message->err || message->offset + 1 >= end->offset))
        rd_kafka_topic_partition_list_del(self->unfinished, topic, message->partition);
    return wanted;
}

/* librdkafka would fetch a damaged batch for ever, and tells only where it starts. So it is fetched
 * once more, in case the network was at fault, and then passed over one offset at a time. */
static sl_read step_through_damage(sl_kafka_consumer *self, const rd_kafka_message_t *message,
                                   starling_error *err)
{
    const char *topic = rd_kafka_topic_name(message->rkt);
    rd_kafka_topic_partition_t *at =
        rd_kafka_topic_partition_list_find(self->damaged, topic, message->partition);
    bool again = at && at->offset >= message->offset;
    if (!at)
        at = rd_kafka_topic_partition_list_add(self->damaged, topic, message->partition);
    int64_t next = again ? at->offset + 1 : message->offset;

    rd_kafka_topic_partition_list_t *wanted = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(wanted, topic, message->partition)->offset = next;
    rd_kafka_error_t *error =
        rd_kafka_seek_partitions(self->client.handle, wanted, SL_KAFKA_QUERY_MS);
    bool moved = !error && !wanted->elems[0].err;
    sl_kafka_complain_of(&self->client, error);
    rd_kafka_topic_partition_list_destroy(wanted);
    if (moved)
        at->offset = next;
    if (!moved || !again)
        return SL_READ_IDLE;
    sl_error_set(err, STARLING_BAD_INPUT, "%s, partition %" PRId32 ", offset %" PRId64 ": %s",
                 topic, message->partition, next - 1, rd_kafka_message_errstr(message));
    return SL_READ_UNREADABLE;
}

static void pass_over(sl_kafka_consumer *self, const char *topic, rd_kafka_resp_err_t cause)
{
    sl_dead_topics_add(&self->dead_topics, topic, cause);
    for (int i = self->unfinished->cnt - 1; i >= 0; i--)
        if (strcmp(self->unfinished->elems[i].topic, topic) == 0)
            rd_kafka_topic_partition_list_del_by_idx(self->unfinished, i);
}

static sl_read judge_error(sl_kafka_consumer *self, const rd_kafka_message_t *message,
                           starling_error *err)
{
    const char *cause = rd_kafka_message_errstr(message);
    switch (message->err) {
    case RD_KAFKA_RESP_ERR__PARTITION_EOF:
        sl_expiry_follow(&self->expiry, &self->client, message);
        advance_to_end(self, message);
        return SL_READ_IDLE;
    case RD_KAFKA_RESP_ERR__BAD_MSG:
    case RD_KAFKA_RESP_ERR__BAD_COMPRESSION:
    case RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED:
        if (message->rkt && message->offset >= 0)
            return step_through_damage(self, message, err);
        break;
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC:
    case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:
        if (message->rkt &&
            strcmp(rd_kafka_topic_name(message->rkt), sl_buffer_string(&self->subscription)) != 0) {
            pass_over(self, rd_kafka_topic_name(message->rkt), message->err); /* one of several */
            return SL_READ_IDLE;
        }
        if (!self->until_end) /* tonight's may be still to come */
            break;
        __attribute__((fallthrough));
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_INCONSISTENT_GROUP_PROTOCOL:
    case RD_KAFKA_RESP_ERR_INVALID_GROUP_ID:
    case RD_KAFKA_RESP_ERR_INVALID_SESSION_TIMEOUT:
    case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
        sl_error_set(err, STARLING_IO_ERROR, "kafka: %s", cause);
        return SL_READ_FAILED;
    default:
        break;
    }
    if (sl_kafka_check_alive(&self->client, err) != STARLING_OK)
        return SL_READ_FAILED;
    sl_kafka_complain(&self->client, cause);
    return SL_READ_IDLE;
}

/* A topic can expire while it is read. A partition without a leader is waited for. */
static void explain_silence(sl_kafka_consumer *self)
{
    self->next_look_ns = sl_now_ns() + SL_KAFKA_LONG_SILENCE_NS;
    rd_kafka_topic_partition_list_destroy(
        sl_dead_topics_sift(&self->dead_topics, self->client.handle, self->unfinished));
    if (self->unfinished->cnt > 0)
        sl_tell(&self->client.listener, "kafka: still waiting for %s, partition %" PRId32,
                self->unfinished->elems[0].topic, self->unfinished->elems[0].partition);
}

/* False if a run that is meant to end has nothing but dead topics. */
static bool tell_of_dead_topics(sl_kafka_consumer *self, bool now, starling_error *err)
{
    const char *subscription = sl_buffer_string(&self->subscription);
    if (!sl_dead_topics_tell(&self->dead_topics, &self->client.listener, now) || !self->until_end ||
        !sl_all_topics_are_dead(self->client.handle, subscription))
        return true;
    sl_error_set(err, STARLING_IO_ERROR, "kafka: the brokers serve no topic of %s", subscription);
    return false;
}

static sl_read judge_silence(sl_kafka_consumer *self, starling_error *err)
{
    if (self->assigned && sl_now_ns() > self->next_look_ns)
        explain_silence(self);
    if (self->first_answer_deadline_ns == 0)
        return SL_READ_IDLE;
    if (self->assigned || (self->until_end && sl_kafka_answers(&self->client)))
        self->first_answer_deadline_ns = 0;
    else if (sl_kafka_check_first_answer(&self->client, self->first_answer_deadline_ns, err) !=
             STARLING_OK)
        return SL_READ_FAILED;
    return SL_READ_IDLE;
}

sl_read sl_kafka_consumer_poll(sl_kafka_consumer *consumer, rd_kafka_message_t **message,
                               starling_error *err)
{
    if (consumer->expiry.uncounted > 0) {
        consumer->expiry.uncounted--;
        sl_error_set(err, STARLING_BAD_INPUT, "%s", "");
        return SL_READ_UNREADABLE;
    }
    sl_ledger_store(&consumer->ledger, consumer->client.handle);
    if (consumer->revoked) {
        if (consumer->ledger.count == 0 || sl_now_ns() > consumer->revoke_deadline_ns)
            sl_kafka_give_up_partitions(consumer);
        else
            sl_sleep_ns(SL_KAFKA_POLL_MS * SL_MS);
        return SL_READ_IDLE;
    }
    bool at_end = consumer->until_end && consumer->assigned && consumer->unfinished->cnt == 0;
    if (!tell_of_dead_topics(consumer, at_end, err) ||
        sl_kafka_follow_the_nights(consumer, err) != STARLING_OK)
        return SL_READ_FAILED;
    if (at_end)
        return SL_READ_END;
    rd_kafka_message_t *polled = rd_kafka_consumer_poll(consumer->client.handle, SL_KAFKA_POLL_MS);
    if (!polled)
        return judge_silence(consumer, err);
    if (!polled->err) {
        consumer->next_look_ns = sl_now_ns() + SL_KAFKA_LONG_SILENCE_NS;
        sl_expiry_follow(&consumer->expiry, &consumer->client, polled);
        rd_kafka_topic_partition_list_del(consumer->damaged, rd_kafka_topic_name(polled->rkt),
                                          polled->partition);
    }
    if (!polled->err && (!consumer->until_end || advance_to_end(consumer, polled))) {
        *message = polled;
        return SL_READ_ALERT;
    }
    sl_read outcome = polled->err ? judge_error(consumer, polled, err) : SL_READ_IDLE;
    rd_kafka_message_destroy(polled);
    return outcome;
}
