/* librdkafka's mock cluster, with one broker on loopback. Prints its address, then obeys lines on
 * standard input until that ends, and answers each with "ok" or a complaint:
 *   topic NAME PARTITIONS | down | up | fail API_KEY ERROR_CODE TIMES
 *   spoil TOPIC ERROR_CODE | lead TOPIC PARTITION BROKER (-1 for none) */
#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BROKER = 1, JOIN_DELAY_MS = 100 };

static int next_number(char **rest) { return (int)strtol(*rest, rest, 10); }

static rd_kafka_resp_err_t obey(rd_kafka_mock_cluster_t *cluster, char *line)
{
    const char *verb = strsep(&line, " \n");
    if (strcmp(verb, "down") == 0)
        return rd_kafka_mock_broker_set_down(cluster, BROKER);
    if (strcmp(verb, "up") == 0)
        return rd_kafka_mock_broker_set_up(cluster, BROKER);
    if (line && strcmp(verb, "topic") == 0) {
        const char *name = strsep(&line, " ");
        return rd_kafka_mock_topic_create(cluster, name, line ? next_number(&line) : 1, 1);
    }
    if (line && strcmp(verb, "spoil") == 0) {
        const char *name = strsep(&line, " ");
        rd_kafka_mock_topic_set_error(cluster, name, line ? next_number(&line) : 0);
        return RD_KAFKA_RESP_ERR_NO_ERROR;
    }
    const char *led = line && strcmp(verb, "lead") == 0 ? strsep(&line, " ") : NULL;
    if (led && line) {
        int partition = next_number(&line);
        return rd_kafka_mock_partition_set_leader(cluster, led, partition, next_number(&line));
    }
    if (!line || strcmp(verb, "fail") != 0)
        return RD_KAFKA_RESP_ERR__INVALID_ARG;
    int16_t request = (int16_t)next_number(&line);
    rd_kafka_resp_err_t code = next_number(&line);
    for (int times = next_number(&line); times > 0; times--)
        rd_kafka_mock_push_request_errors_array(cluster, request, 1, &code);
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

int main(void)
{
    char line[512];
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set(conf, "log_level", "3", NULL, 0);
    rd_kafka_t *host = rd_kafka_new(RD_KAFKA_PRODUCER, conf, line, sizeof line);
    rd_kafka_mock_cluster_t *cluster = host ? rd_kafka_mock_cluster_new(host, 1) : NULL;
    if (!cluster)
        return 1;
    rd_kafka_mock_group_initial_rebalance_delay_ms(cluster, JOIN_DELAY_MS);
    setvbuf(stdout, NULL, _IOLBF, 0);
    puts(rd_kafka_mock_cluster_bootstraps(cluster));
    while (fgets(line, sizeof line, stdin)) {
        rd_kafka_resp_err_t code = obey(cluster, line);
        puts(code == RD_KAFKA_RESP_ERR_NO_ERROR ? "ok" : rd_kafka_err2str(code));
    }
    rd_kafka_mock_cluster_destroy(cluster);
    rd_kafka_destroy(host);
    return 0;
}
