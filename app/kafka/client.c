#include "kafka/client.h"

#include <string.h>

static const sl_kafka_setting common_defaults[] = {
    {"client.id", "starling"},        {"log_level", "4"}, /* warnings and worse */
    {"log.thread.name", "false"},     {"socket.keepalive.enable", "true"},
    {"enable.metrics.push", "false"}, {0},
};

void sl_kafka_complain(sl_kafka_client *client, const char *cause)
{
    int64_t now = sl_now_ns();
    if (now < client->next_complaint_ns)
        return;
    client->next_complaint_ns = now + 10 * SL_SECOND;
    sl_tell(&client->listener, "kafka: %s; retrying", cause);
}

void sl_kafka_complain_of(sl_kafka_client *client, rd_kafka_error_t *error)
{
    if (error)
        sl_kafka_complain(client, rd_kafka_error_string(error));
    rd_kafka_error_destroy(error);
}

static void on_error(rd_kafka_t *handle, int code, const char *cause, void *opaque)
{
    (void)handle;
    sl_kafka_client *client = opaque;
    if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN || code == RD_KAFKA_RESP_ERR__FATAL)
        return; /* each broker has given its own cause; sl_kafka_check_alive gives the other */
    sl_error_set(&client->complaint, STARLING_IO_ERROR, "%s", cause);
    if (code == RD_KAFKA_RESP_ERR__AUTHENTICATION)
        client->login_refused = true;
    sl_kafka_complain(client, cause);
}

/* Runs on librdkafka's threads. FAIL repeats on_error, and CONFWARN objects to settings that are
 * meant for the other side. */
static void on_log(const rd_kafka_t *handle, int level, const char *facility, const char *line)
{
    (void)level;
    const sl_kafka_client *client = handle ? rd_kafka_opaque(handle) : NULL;
    if (client && strcmp(facility, "FAIL") != 0 && strcmp(facility, "CONFWARN") != 0)
        sl_tell(&client->listener, "kafka: %s", line);
}

static starling_status configure(rd_kafka_conf_t *conf, rd_kafka_type_t side,
                                 const sl_kafka_options *options, starling_error *err)
{
    const sl_kafka_setting brokers[] = {{"bootstrap.servers", options->brokers}, {0}};
    SL_TRY(sl_kafka_set(conf, common_defaults, err));
    SL_TRY(sl_kafka_set(conf, options->defaults, err));
    SL_TRY(sl_kafka_set_user(conf, side, &options->user, err));
    SL_TRY(sl_kafka_set(conf, options->fixed, err));
    return sl_kafka_set(conf, brokers, err);
}

/* Under Kafka 4's group protocol the broker sets the session's length, and a client may not. */
static rd_kafka_conf_t *suit_group_protocol(rd_kafka_conf_t *conf)
{
    char protocol[16] = "";
    rd_kafka_conf_get(conf, "group.protocol", protocol, &(size_t){sizeof protocol});
    if (strcmp(protocol, "consumer") != 0)
        return conf;
    rd_kafka_conf_t *suited =
        rd_kafka_conf_dup_filter(conf, 1, (const char *[]){"session.timeout.ms"});
    rd_kafka_conf_destroy(conf);
    return suited;
}

starling_status sl_kafka_client_open(sl_kafka_client *client, rd_kafka_type_t side,
                                     rd_kafka_conf_t *conf, const sl_kafka_options *options,
                                     starling_error *err)
{
    *client = (sl_kafka_client){.listener = options->listener};
    rd_kafka_conf_set_opaque(conf, client);
    rd_kafka_conf_set_error_cb(conf, on_error);
    rd_kafka_conf_set_log_cb(conf, on_log);
    starling_status status = configure(conf, side, options, err);
    conf = suit_group_protocol(conf);
    char cause[512];
    if (status == STARLING_OK && !(client->handle = rd_kafka_new(side, conf, cause, sizeof cause)))
        status = sl_fail(err, STARLING_BAD_ARGUMENT, "kafka: %s", cause);
    if (status != STARLING_OK)
        rd_kafka_conf_destroy(conf);
    return status;
}

starling_status sl_kafka_check_alive(const sl_kafka_client *client, starling_error *err)
{
    char cause[512];
    if (rd_kafka_fatal_error(client->handle, cause, sizeof cause) != RD_KAFKA_RESP_ERR_NO_ERROR)
        return sl_fail(err, STARLING_IO_ERROR, "kafka: %s", cause);
    return STARLING_OK;
}

rd_kafka_topic_partition_list_t *sl_kafka_offsets(const sl_kafka_client *client,
                                                  const rd_kafka_topic_partition_list_t *partitions,
                                                  int64_t which)
{
    rd_kafka_topic_partition_list_t *offsets = rd_kafka_topic_partition_list_copy(partitions);
    for (int i = 0; i < offsets->cnt; i++)
        offsets->elems[i].offset = which;
    if (offsets->cnt > 0)
        rd_kafka_offsets_for_times(client->handle, offsets, SL_KAFKA_QUERY_MS);
    return offsets;
}

bool sl_kafka_answers(const sl_kafka_client *client)
{
    const rd_kafka_metadata_t *metadata;
    if (rd_kafka_metadata(client->handle, 0, NULL, &metadata, 2000) != RD_KAFKA_RESP_ERR_NO_ERROR)
        return false;
    rd_kafka_metadata_destroy(metadata);
    return true;
}

starling_status sl_kafka_check_first_answer(const sl_kafka_client *client, int64_t deadline_ns,
                                            starling_error *err)
{
    if (client->login_refused)
        return sl_fail(err, STARLING_IO_ERROR, "kafka: cannot log in: %s",
                       client->complaint.message);
    if (sl_now_ns() > deadline_ns)
        return sl_fail(err, STARLING_IO_ERROR, "kafka: no broker answered in %d s%s%s",
                       (int)(SL_KAFKA_FIRST_ANSWER_NS / SL_SECOND),
                       client->complaint.message[0] ? ": " : "", client->complaint.message);
    return sl_kafka_check_alive(client, err);
}
