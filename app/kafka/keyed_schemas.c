#include "kafka/keyed_schemas.h"

#include "base/path.h"
#include "base/text.h"
#include "codec/avro_container.h"
#include "codec/avro_writer.h"
#include "survey/packet.h"

#include <ctype.h>
#include <stdlib.h>

#define SUFFIX "_schema"
#define LOOK_AGAIN_NS (60 * SL_SECOND) /* for a TOPIC_schema that was not there */

static sl_bytes key_of(const rd_kafka_message_t *message)
{
    return (sl_bytes){message->key, message->key_len};
}

static bool is_schema(sl_bytes key)
{
    size_t at = 0;
    while (at < key.size && isspace(key.data[at]))
        at++;
    return at < key.size && (key.data[at] == '{' || key.data[at] == '[') &&
           memmem(key.data, key.size, "\"fields\"", strlen("\"fields\""));
}

bool sl_is_schema_message(const rd_kafka_message_t *message)
{
    const char *topic = rd_kafka_topic_name(message->rkt);
    return sl_path_ends_with(topic, strlen(topic), SUFFIX) && is_schema(key_of(message));
}

/* Asks for all topics, since a broker may create one that is asked for by name. */
static starling_status list_partitions(rd_kafka_t *handle, const char *topic,
                                       rd_kafka_topic_partition_list_t *partitions,
                                       starling_error *err)
{
    const rd_kafka_metadata_t *metadata;
    rd_kafka_resp_err_t code = rd_kafka_metadata(handle, 1, NULL, &metadata, SL_KAFKA_QUERY_MS);
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR)
        return sl_fail(err, STARLING_UNAVAILABLE, "cannot look for %s: %s", topic,
                       rd_kafka_err2str(code));
    for (int i = 0; i < metadata->topic_cnt; i++) {
        const rd_kafka_metadata_topic_t *each = &metadata->topics[i];
        for (int j = 0; strcmp(each->topic, topic) == 0 && j < each->partition_cnt; j++)
            rd_kafka_topic_partition_list_add(partitions, topic, each->partitions[j].id)->offset =
                RD_KAFKA_OFFSET_BEGINNING;
    }
    rd_kafka_metadata_destroy(metadata);
    return STARLING_OK;
}

static starling_status read_key(rd_kafka_t *handle,
                                const rd_kafka_topic_partition_list_t *partitions,
                                sl_buffer *schema, starling_error *err)
{
    rd_kafka_assign(handle, partitions);
    int64_t deadline_ns = sl_now_ns() + SL_KAFKA_QUERY_MS * SL_MS;
    while (schema->size == 0 && sl_now_ns() < deadline_ns) {
        rd_kafka_message_t *message = rd_kafka_consumer_poll(handle, 100);
        if (message && !message->err && is_schema(key_of(message)))
            sl_buffer_append(schema, message->key, message->key_len);
        if (message)
            rd_kafka_message_destroy(message);
    }
    rd_kafka_assign(handle, NULL);
    if (schema->size == 0)
        return sl_fail(err, STARLING_UNAVAILABLE, "%s has no message with a schema as its key",
                       partitions->elems[0].topic);
    return STARLING_OK;
}

/* With a consumer of its own, which never joins the group and commits nothing. */
static starling_status look_for_schema(const sl_keyed_schemas *self, sl_kafka_transfer *transfer,
                                       starling_error *err)
{
    char topic[sizeof transfer->topic + sizeof SUFFIX];
    snprintf(topic, sizeof topic, "%s" SUFFIX, transfer->topic);
    const sl_kafka_setting fixed[] = {
        {"group.id", self->group}, {"enable.auto.commit", "false"}, {0}};
    sl_kafka_options options = self->client;
    options.fixed = fixed;
    sl_kafka_client client;
    SL_TRY(sl_kafka_client_open(&client, RD_KAFKA_CONSUMER, rd_kafka_conf_new(), &options, err));
    rd_kafka_topic_partition_list_t *partitions = rd_kafka_topic_partition_list_new(16);
    starling_status status = list_partitions(client.handle, topic, partitions, err);
    if (partitions->cnt > 0)
        status = read_key(client.handle, partitions, &transfer->schema, err);
    rd_kafka_topic_partition_list_destroy(partitions);
    rd_kafka_destroy_flags(client.handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
    if (status == STARLING_OK)
        transfer->next_look_ns = transfer->schema.size ? INT64_MAX : sl_now_ns() + LOOK_AGAIN_NS;
    return status;
}

/* NULL if memory runs out. */
static sl_kafka_transfer *transfer_of(sl_keyed_schemas *self, const char *topic)
{
    for (size_t i = 0; i < self->count; i++)
        if (strcmp(self->transfers[i].topic, topic) == 0)
            return &self->transfers[i];
    if (!sl_reserve((void *)&self->transfers, &self->capacity, self->count + 1,
                    sizeof *self->transfers))
        return NULL;
    sl_kafka_transfer *added = &self->transfers[self->count++];
    *added = (sl_kafka_transfer){0};
    snprintf(added->topic, sizeof added->topic, "%s", topic);
    return added;
}

/* A bare record can start as a framed packet does, but a transfer's key is its topic's name. */
static starling_status find_transfer_schema(sl_keyed_schemas *self,
                                            const rd_kafka_message_t *message, sl_bytes *schema,
                                            starling_error *err)
{
    const char *topic = rd_kafka_topic_name(message->rkt);
    sl_kafka_transfer *transfer = transfer_of(self, topic);
    if (!transfer)
        return sl_out_of_memory(err);
    bool maybe_bare = sl_bytes_equal(key_of(message), topic) ||
                      !sl_packet_could_start((sl_bytes){message->payload, message->len});
    if (maybe_bare && sl_now_ns() >= transfer->next_look_ns)
        SL_TRY(look_for_schema(self, transfer, err));
    *schema = sl_buffer_bytes(&transfer->schema);
    return STARLING_OK;
}

starling_status sl_message_packet(sl_keyed_schemas *schemas, const rd_kafka_message_t *message,
                                  sl_bytes *packet, starling_error *err)
{
    *packet = (sl_bytes){message->payload, message->len};
    if (packet->size == 0 || sl_avro_has_magic(*packet))
        return STARLING_OK;
    sl_bytes schema = key_of(message);
    if (!is_schema(schema))
        SL_TRY(find_transfer_schema(schemas, message, &schema, err));
    if (schema.size == 0)
        return STARLING_OK;
    sl_buffer *container = &schemas->container;
    sl_buffer_clear(container);
    sl_avro_write_header_of(container, schema);
    sl_avro_write_block(container, *packet, 1);
    *packet = sl_buffer_bytes(container);
    return container->failed ? sl_out_of_memory(err) : STARLING_OK;
}

void sl_keyed_schemas_free(sl_keyed_schemas *schemas)
{
    for (size_t i = 0; i < schemas->count; i++)
        sl_buffer_free(&schemas->transfers[i].schema);
    free(schemas->transfers);
    sl_buffer_free(&schemas->container);
}
