/* A date in a topic's name, as the nights pass. */
#include "kafka/consumer.h"
#include "support/check.h"

#include <librdkafka/rdkafka_mock.h>
#include <string.h>
#include <time.h>

enum { DAY = 86400 };
static _Atomic time_t pretended = 1709251199; /* the last second of 29 February 2024 */

/* Stands in for the C library's, in this process. */
time_t time(time_t *timer) { return timer ? (*timer = pretended) : pretended; }

static void expect_subscription(sl_kafka_consumer *consumer, const char *start, const char *end)
{
    rd_kafka_message_t *message;
    starling_error err;
    assert_int_equal(sl_kafka_consumer_poll(consumer, &message, &err), SL_READ_IDLE);
    rd_kafka_topic_partition_list_t *topics;
    assert_int_equal(rd_kafka_subscription(consumer->client.handle, &topics), 0);
    assert_int_equal(topics->cnt, 1);
    const char *pattern = topics->elems[0].topic;
    CHECK(strstr(pattern, start) == pattern && strstr(pattern, end), "%s", pattern);
    rd_kafka_topic_partition_list_destroy(topics);
}

static void test_the_subscription_follows_the_nights(void **state)
{
    (void)state;
    char text[256];
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set(conf, "log_level", "3", NULL, 0);
    rd_kafka_t *host = rd_kafka_new(RD_KAFKA_PRODUCER, conf, text, sizeof text);
    rd_kafka_mock_cluster_t *cluster = rd_kafka_mock_cluster_new(host, 1);
    snprintf(text, sizeof text, "kafka://%s/ztf_{date}_programid*",
             rd_kafka_mock_cluster_bootstraps(cluster));
    sl_kafka_address address;
    sl_kafka_consumer consumer = {0};
    starling_error err;
    CHECK_OK(sl_kafka_address_parse(text, &address, &err));
    CHECK_OK(sl_kafka_consumer_open(&consumer, &(sl_kafka_options){address.brokers}, "g", &address,
                                    false, &err));

    expect_subscription(&consumer, "^ztf_(20240228|20240229)", ")_programid.*$");
    pretended++;
    expect_subscription(&consumer, "^ztf_(20240228|20240229|20240301)", "");
    pretended += (time_t)30 * DAY;
    expect_subscription(&consumer, "^ztf_(20240301|", "|20240331)");

    sl_kafka_consumer_close(&consumer);
    rd_kafka_mock_cluster_destroy(cluster);
    rd_kafka_destroy(host);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_the_subscription_follows_the_nights)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
