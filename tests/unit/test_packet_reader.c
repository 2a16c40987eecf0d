#include "archive/files.h"
#include "codec/avro_container.h"
#include "simulate/packet.h"
#include "support/check.h"
#include "survey/packet.h"

#include <stdlib.h>
#include <string.h>

static void make_packet(uint64_t index, sl_sim_alert *truth, sl_buffer *packet)
{
    sl_packet_maker *maker = sl_packet_maker_new();
    sl_sim_alert_draw((sl_sim_night){.seed = 3}, index, truth);
    CHECK(maker && sl_packet_make(maker, truth, packet), "out of memory");
    sl_packet_maker_free(maker);
}

/* Reads from a copy of the exact size, so that a sanitizer sees any overrun. */
static int count_alerts(sl_packet_reader *reader, sl_bytes packet, int *faults)
{
    uint8_t *copy = malloc(SL_MAX(packet.size, 1));
    CHECK(copy, "out of memory");
    memcpy(copy, packet.data, packet.size);
    sl_alert alert = {0};
    int alerts = 0;
    for (sl_packet_start(reader, (sl_bytes){copy, packet.size}); sl_packet_has_more(reader);) {
        starling_error err;
        starling_status status = sl_packet_next(reader, &alert, &err);
        CHECK(status == STARLING_OK || (status == STARLING_BAD_INPUT && err.message[0]), "%s",
              err.message);
        ++*(status == STARLING_OK ? &alerts : faults);
        sl_alert_clear(&alert);
    }
    sl_alert_free(&alert);
    free(copy);
    return alerts;
}

static void test_every_truncation_is_refused(void **state)
{
    (void)state;
    sl_sim_alert truth;
    sl_buffer packet = {0};
    make_packet(0, &truth, &packet);
    sl_packet_reader *reader = sl_packet_reader_new(NULL);
    for (size_t size = 0; size < packet.size; size++) {
        int faults = 0, alerts = count_alerts(reader, (sl_bytes){packet.data, size}, &faults);
        CHECK(alerts == 0 && faults == 1, "%zu bytes: %d alerts, %d faults", size, alerts, faults);
    }
    sl_packet_reader_free(reader);
    sl_buffer_free(&packet);
}

static void test_a_corrupt_record_gives_an_alert_or_a_cause(void **state)
{
    (void)state;
    sl_sim_alert truth;
    sl_buffer packet = {0};
    make_packet(1, &truth, &packet);
    sl_avro_container container = {0};
    starling_error err;
    CHECK_OK(sl_avro_container_open(&container, sl_buffer_bytes(&packet), &err));
    size_t header_bytes = (size_t)(container.rest.at - packet.data);
    sl_packet_reader *reader = sl_packet_reader_new(NULL);
    sl_random random = {5};
    int faults = 0;
    for (int trial = 0; trial < 5000; trial++) {
        uint8_t *byte = packet.data + header_bytes + sl_random_bits(&random) % 4000, was = *byte;
        *byte = (uint8_t)sl_random_bits(&random);
        int before = faults, alerts = count_alerts(reader, sl_buffer_bytes(&packet), &faults);
        CHECK(alerts + faults > before, "trial %d gave nothing", trial);
        *byte = was;
    }
    CHECK(faults > 0, "no corruption was noticed");
    sl_packet_reader_free(reader);
    sl_buffer_free(&packet);
}

static void test_packets_in_memory_give_what_was_written(void **state)
{
    (void)state;
    enum { COUNT = 20, BAD = 7 };
    static sl_sim_alert truths[COUNT];
    sl_buffer buffers[COUNT] = {0};
    sl_bytes packets[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        make_packet(i, &truths[i], &buffers[i]);
        packets[i] = (sl_bytes){buffers[i].data, i == BAD ? 100 : buffers[i].size};
    }
    sl_source *source;
    starling_error err;
    CHECK_OK(sl_packets_open(packets, COUNT, NULL, &source, &err));
    sl_alert alert = {0};
    for (size_t i = 0; i < COUNT; i++) {
        sl_alert_clear(&alert);
        sl_read read = source->read(source, 0, &alert, &err);
        const sl_sim_visit *own = sl_sim_own_visit(&truths[i]);
        if (i == BAD)
            CHECK(read == SL_READ_UNREADABLE && strstr(err.message, "packet 7: "), "%d", read);
        else
            CHECK(read == SL_READ_ALERT && alert.candid == own->candid &&
                      strcmp(alert.object_id, truths[i].object_id) == 0 &&
                      alert.candidate.band == own->band &&
                      alert.candidate.negative == (own->flux < 0) &&
                      alert.candidate.values[SL_CANDIDATE_jd] == own->jd,
                  "packet %zu differs", i);
    }
    CHECK(source->read(source, 0, &alert, &err) == SL_READ_END && source->progress(source) == 1,
          "it has not ended");
    source->close(source);
    sl_alert_free(&alert);
    for (size_t i = 0; i < COUNT; i++)
        sl_buffer_free(&buffers[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_truncation_is_refused),
        cmocka_unit_test(test_a_corrupt_record_gives_an_alert_or_a_cause),
        cmocka_unit_test(test_packets_in_memory_give_what_was_written)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
