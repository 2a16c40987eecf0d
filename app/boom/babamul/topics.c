#include "boom/babamul/topics.h"

#include <inttypes.h>

enum { REQUEST_MS = 5000, ANSWER_MS = 2000, CAUSE_SIZE = 256 };

starling_status sl_babamul_producer_open(const sl_babamul_config *config, sl_listener listener,
                                         sl_kafka_producer **producer, starling_error *err)
{
    static const sl_kafka_setting settings[] = {
        {"compression.type", "zstd"},
        {"acks", "1"},
        {"linger.ms", "50"},
        {"batch.size", "1048576"},
        {"retries", "3"},
        {"message.timeout.ms", "5000"},
        {"reconnect.backoff.max.ms", "2000"},
        {0},
    };
    sl_kafka_options options = {config->server, settings, .listener = listener};
    return sl_kafka_producer_open(&options, producer, err);
}

static starling_status ask_cluster(rd_kafka_t *handle, bool *has_controller, starling_error *err)
{
    const rd_kafka_metadata_t *metadata;
    rd_kafka_resp_err_t code = rd_kafka_metadata(handle, 0, NULL, &metadata, ANSWER_MS);
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR)
        return sl_fail(err, STARLING_IO_ERROR, "kafka: %s", rd_kafka_err2str(code));
    int32_t controller = rd_kafka_controllerid(handle, 0);
    *has_controller = false;
    for (int i = 0; i < metadata->broker_cnt; i++)
        *has_controller |= metadata->brokers[i].id == controller;
    rd_kafka_metadata_destroy(metadata);
    return STARLING_OK;
}

starling_status sl_babamul_check_cluster(sl_kafka_producer *producer, starling_error *err)
{
    bool has_controller;
    return ask_cluster(sl_kafka_producer_handle(producer), &has_controller, err);
}

typedef struct {
    rd_kafka_t *handle;
    rd_kafka_queue_t *queue;
    rd_kafka_AdminOptions_t *options;
} admin;

/* Waits for the answer to the one request, and gives the fate of its one topic. */
static rd_kafka_resp_err_t await_answer(const admin *session)
{
    rd_kafka_event_t *event = rd_kafka_queue_poll(session->queue, 2 * REQUEST_MS);
    if (!event)
        return RD_KAFKA_RESP_ERR__TIMED_OUT;
    rd_kafka_resp_err_t code = rd_kafka_event_error(event);
    size_t count = 0;
    if (!code && rd_kafka_event_type(event) == RD_KAFKA_EVENT_CREATETOPICS_RESULT) {
        const rd_kafka_topic_result_t **topics = rd_kafka_CreateTopics_result_topics(event, &count);
        code = count ? rd_kafka_topic_result_error(topics[0]) : code;
    } else if (!code) {
        const rd_kafka_ConfigResource_t **resources =
            rd_kafka_IncrementalAlterConfigs_result_resources(event, &count);
        code = count ? rd_kafka_ConfigResource_error(resources[0]) : code;
    }
    rd_kafka_event_destroy(event);
    return code;
}

static rd_kafka_resp_err_t create(const admin *session, const char *topic, int partitions)
{
    char cause[CAUSE_SIZE];
    rd_kafka_NewTopic_t *wanted = rd_kafka_NewTopic_new(topic, partitions, 1, cause, sizeof cause);
    if (!wanted)
        return RD_KAFKA_RESP_ERR__INVALID_ARG;
    rd_kafka_CreateTopics(session->handle, &wanted, 1, session->options, session->queue);
    rd_kafka_NewTopic_destroy(wanted);
    rd_kafka_resp_err_t code = await_answer(session);
    return code == RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS ? RD_KAFKA_RESP_ERR_NO_ERROR : code;
}

static rd_kafka_resp_err_t set_retention(const admin *session, const char *topic, int days)
{
    char milliseconds[24];
    snprintf(milliseconds, sizeof milliseconds, "%" PRId64, days * INT64_C(86400000));
    const sl_kafka_setting settings[] = {{"retention.ms", milliseconds},
                                         {"cleanup.policy", "delete"}};
    rd_kafka_ConfigResource_t *resource =
        rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic);
    for (size_t i = 0; i < SL_COUNT(settings); i++)
        rd_kafka_error_destroy(rd_kafka_ConfigResource_add_incremental_config(
            resource, settings[i].key, RD_KAFKA_ALTER_CONFIG_OP_TYPE_SET, settings[i].value));
    rd_kafka_IncrementalAlterConfigs(session->handle, &resource, 1, session->options,
                                     session->queue);
    rd_kafka_ConfigResource_destroy(resource);
    return await_answer(session);
}

static bool is_passing(rd_kafka_resp_err_t code)
{
    return code == RD_KAFKA_RESP_ERR__TIMED_OUT || code == RD_KAFKA_RESP_ERR__TRANSPORT ||
           code == RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT || code == RD_KAFKA_RESP_ERR_NOT_CONTROLLER;
}

starling_status sl_babamul_set_up_topic(sl_kafka_producer *producer, const char *topic,
                                        const sl_babamul_config *config, starling_error *err)
{
    rd_kafka_t *handle = sl_kafka_producer_handle(producer);
    bool has_controller;
    SL_TRY(ask_cluster(handle, &has_controller, err));
    if (!has_controller)
        return sl_fail(err, STARLING_UNAVAILABLE, "no broker takes administrative requests");
    admin session = {handle, rd_kafka_queue_new(handle),
                     rd_kafka_AdminOptions_new(handle, RD_KAFKA_ADMIN_OP_ANY)};
    char cause[CAUSE_SIZE];
    rd_kafka_AdminOptions_set_request_timeout(session.options, REQUEST_MS, cause, sizeof cause);
    rd_kafka_AdminOptions_set_operation_timeout(session.options, REQUEST_MS, cause, sizeof cause);

    /* A client that may not create topics may still be allowed to alter one that exists. */
    rd_kafka_resp_err_t created = create(&session, topic, config->partitions);
    rd_kafka_resp_err_t code =
        is_passing(created) ? created : set_retention(&session, topic, config->retention_days);
    rd_kafka_AdminOptions_destroy(session.options);
    rd_kafka_queue_destroy(session.queue);
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
        return STARLING_OK;
    /* A broker can take a moment to learn of a topic that has just been created. */
    if (is_passing(code) || (!created && code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART))
        return sl_fail(err, STARLING_IO_ERROR, "kafka: setting up %s: %s", topic,
                       rd_kafka_err2str(code));
    return sl_fail(err, STARLING_UNAVAILABLE, "%s", rd_kafka_err2str(created ? created : code));
}
