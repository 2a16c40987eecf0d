/* What starling's own writers make, its readers give back exactly, for any seed. */
#include "codec/stamp.h"
#include "simulate/measure.h"
#include "simulate/network.h"
#include "simulate/onnx_writer.h"
#include "simulate/packet.h"
#include "simulate/stamps.h"
#include "support/check.h"
#include "support/scoring.h"
#include "survey/packet.h"
#include "survey/ztf/candidate.h"

#include <string.h>

static void check_candidate(const sl_sim_alert *truth, const sl_candidate *candidate)
{
#define WRITTEN_AS(name) SL_SIM_##name,
    static const sl_sim_field fields[] = {SL_ZTF_FIELDS(WRITTEN_AS)};
#define TYPE_OF(name, type, meaning) #type,
    static const char *const types[] = {SL_SIM_FIELDS(TYPE_OF)};
    sl_sim_measurement written;
    sl_sim_measure(truth, sl_sim_own_visit(truth), SL_SIM_CANDIDATE, &written);
    for (sl_candidate_field i = 0; i < SL_ZTF_FIELD_COUNT; i++) {
        double want = written.values[fields[i]].number;
        if (strcmp(types[fields[i]], "FLOAT") == 0)
            want = (float)want;
        CHECK(sl_candidate_has(candidate, i) && candidate->values[i] == want,
              "%s is %.17g, and was %.17g", sl_ztf_field_names[i], candidate->values[i], want);
    }
}

/* Each earlier visit is a detection or a limit, and a forced point as well. */
static void check_points(const sl_sim_alert *truth, const sl_photometry *read)
{
    assert_int_equal(read->count, 2 * truth->visit_count - 1);
    for (const sl_sim_visit *visit = truth->visits; visit <= sl_sim_own_visit(truth); visit++) {
        bool detected = sl_sim_detected(visit);
        float mag = (float)(detected ? sl_mag_from_flux(fabs(visit->flux)) : visit->limit);
        int same = 0, forced = 0;
        for (const sl_point *point = read->points; point < read->points + read->count; point++) {
            if (point->jd != visit->jd || point->band != visit->band)
                continue;
            forced += point->kind == SL_KIND_FORCED;
            same += point->kind == (detected ? SL_KIND_DETECTION : SL_KIND_LIMIT) &&
                    point->mag == mag && (!detected || point->negative == (visit->flux < 0));
        }
        CHECK(same == 1 && forced == (visit != sl_sim_own_visit(truth)), "the visit at JD %f",
              visit->jd);
    }
}

static void check_stamps(const sl_sim_alert *truth, const sl_alert *alert)
{
    enum { HEADER_BYTES = 2880 };
    sl_buffer written[SL_STAMP_COUNT] = {0};
    sl_sim_stamps_draw(truth, written);
    sl_stamp_decoder *decoder = sl_stamp_decoder_new();
    CHECK(decoder, "out of memory");
    for (int i = 0; i < SL_STAMP_COUNT; i++) {
        sl_stamp stamp;
        starling_error err;
        CHECK_OK(sl_stamp_read(decoder, sl_buffer_bytes(&alert->stamps[i]), &stamp, &err));
        for (size_t at = 0; at < (size_t)stamp.rows * (size_t)stamp.columns; at++) {
            uint32_t got, want;
            memcpy(&got, &stamp.pixels[at], sizeof got);
            memcpy(&want, written[i].data + HEADER_BYTES + at * sizeof want, sizeof want);
            CHECK(got == __builtin_bswap32(want), "stamp %d, pixel %zu", i, at);
        }
        sl_buffer_free(&written[i]);
    }
    sl_stamp_decoder_free(decoder);
}

static void test_simulated_packets(void **state)
{
    (void)state;
    sl_packet_maker *maker = sl_packet_maker_new();
    sl_packet_reader *reader = sl_packet_reader_new(NULL);
    CHECK(maker && reader, "out of memory");
    sl_buffer packet = {0};
    sl_alert alert = {0};
    sl_random random = {1};
    for (uint64_t seed = 0; seed < 40; seed++) {
        sl_sim_alert truth;
        starling_error err;
        sl_sim_night night = {seed, (int)(sl_random_bits(&random) % SL_SIM_MAX_NIGHT)};
        sl_sim_alert_draw(night, sl_random_bits(&random) % SL_SIM_MAX_ALERTS, &truth);
        CHECK(sl_packet_make(maker, &truth, &packet), "out of memory");
        sl_packet_start(reader, sl_buffer_bytes(&packet));
        sl_alert_clear(&alert);
        CHECK_OK(sl_packet_next(reader, &alert, &err));
        assert_int_equal(alert.candid, sl_sim_own_visit(&truth)->candid);
        assert_string_equal(alert.object_id, truth.object_id);
        check_candidate(&truth, &alert.candidate);
        check_points(&truth, &alert.photometry);
        check_stamps(&truth, &alert);
    }
    sl_alert_free(&alert);
    sl_buffer_free(&packet);
    sl_packet_reader_free(reader);
    sl_packet_maker_free(maker);
}

/* The reference adds in a fixed order, so the same weights give the same bits. */
static void test_generated_networks(void **state)
{
    (void)state;
    for (sl_architecture kind = SL_ARCHITECTURE_ACAI; kind <= SL_ARCHITECTURE_CONVNEXT; kind++) {
        sl_batch batch = random_inputs(1, kind);
        sl_model written = {.network = sl_network_generate(kind, 10 + kind)}, read = {0};
        starling_error err;
        CHECK(written.network && sl_network_write_untrained(written.network, &read.file),
              "out of memory");
        CHECK_OK(sl_model_parse(&read, &err));
        double got = reference_score(&read, &batch, 0), want = reference_score(&written, &batch, 0);
        CHECK(read.network->architecture == kind && got == want && close_to(got, 0.5, 0, 0.49),
              "%s gives %.17g, and gave %.17g", sl_architecture_name(kind), got, want);
        sl_model_free(&written);
        sl_model_free(&read);
        free_inputs(&batch);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_simulated_packets),
                                       cmocka_unit_test(test_generated_networks)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
