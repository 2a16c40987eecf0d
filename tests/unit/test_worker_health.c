/* What the worker says of itself and of a Valkey that does not answer. */
#include "boom/metrics/http.h"
#include "boom/metrics/metrics.h"
#include "support/check.h"

#include <unistd.h>

/* Stands in for the C library's. Linux allows any bytes in a host's name. */
int gethostname(char *name, size_t len)
{
    snprintf(name, len, "a.b\"} 1\nforged\\\xff");
    return 0;
}

/* A port on loopback that takes connections and never answers. */
static sl_address listen_in_silence(sl_http_server *server)
{
    starling_error err;
    CHECK_OK(sl_http_listen(server, "127.0.0.1:0", &err));
    return (sl_address){"127.0.0.1", (int)strtol(strchr(server->address, ':') + 1, NULL, 10)};
}

static void test_a_hosts_name_cannot_break_a_metric_label(void **state)
{
    (void)state;
    sl_http_server server;
    sl_config config = {.redis = listen_in_silence(&server), .lease_seconds = 10};
    sl_outages outages;
    sl_outages_init(&outages, (sl_listener){0});
    sl_claims *claims;
    starling_error err;
    CHECK_OK(sl_claims_open(&config, NULL, &outages, &claims, &err));
    sl_buffer page = {0};
    sl_metrics_write(&(sl_metric_sources){SL_SURVEY_ZTF, claims, &outages, &(sl_engine_info){0},
                                          &(sl_pipeline_stats){0}},
                     &page);
    sl_http_close(&server);
    sl_claims_close(claims, false);
    sl_outages_destroy(&outages);

    assert_true(page.size > 0);
    for (char *rest = (char *)page.data, *line; *(line = strsep(&rest, "\n"));)
        CHECK(line[0] == '#' || strstr(line, "{worker_id=\"a.b---1-forged---"), "%s", line);
    sl_buffer_free(&page);
}

static void test_a_timeout_is_called_one(void **state)
{
    (void)state;
    sl_http_server server;
    sl_address address = listen_in_silence(&server);
    sl_valkey valkey = {.address = &address};
    starling_error err;
    sl_valkey_text(&valkey, "PING");
    CHECK_OK(sl_valkey_send(&valkey, &err));
    redisSetTimeout(valkey.context, (struct timeval){.tv_usec = 1000});
    redisReply *reply;
    assert_int_equal(sl_valkey_receive(&valkey, REDIS_REPLY_STATUS, &reply, &err),
                     STARLING_IO_ERROR);
    CHECK(strstr(err.message, "did not answer in time"), "%s", err.message);
    sl_valkey_close(&valkey);
    sl_http_close(&server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_hosts_name_cannot_break_a_metric_label),
        cmocka_unit_test(test_a_timeout_is_called_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
