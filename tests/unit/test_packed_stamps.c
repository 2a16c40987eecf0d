/* The GPU's stamp decoder, compiled for the host, against the host's own. */
#include "archive/files.h"
#include "support/check.h"
#include "support/gzip_samples.h"

static float plane[SL_STAMP_FLOATS];

static void test_what_it_accepts_is_what_the_host_gives(void **state)
{
    (void)state;
    enum { EACH = 300 };
    sl_buffer stamp = {0};
    int accepted[STAMP_FORMS] = {0};
    for (int seed = 0; seed < STAMP_FORMS * EACH; seed++) {
        stamp_form form = (stamp_form)(seed % STAMP_FORMS);
        starling_edge_stamps edge = seed % 2 ? STARLING_EDGE_CENTRE : STARLING_EDGE_CORNER;
        make_random_stamp(&(sl_random){(uint64_t)seed}, form, &stamp);
        if (decode_as_gpu(sl_buffer_bytes(&stamp), edge, plane)) {
            CHECK(host_gives_plane(sl_buffer_bytes(&stamp), edge, plane), "seed %d", seed);
            accepted[form]++;
            continue;
        }
        for (int i = 0; i < SL_STAMP_FLOATS; i++)
            CHECK(plane[i] == 0, "seed %d: a refused stamp leaves %g", seed, plane[i]);
    }
    assert_int_equal(accepted[STAMP_USUAL], EACH);
    assert_int_in_range(accepted[STAMP_UNUSUAL], 1, EACH - 1);
    sl_buffer_free(&stamp);
}

static void test_real_stamps_are_accepted(void **state)
{
    (void)state;
    const char *folder = shared_or_skip("alerts/ztf");
    sl_source *source;
    starling_error err;
    CHECK_OK(sl_files_open(&folder, 1, &(sl_files_options){0}, &source, &err));
    sl_alert alert = {0};
    int stamps = 0, accepted = 0;
    for (; source->read(source, 0, &alert, &err) == SL_READ_ALERT; sl_alert_clear(&alert)) {
        for (int i = 0; i < SL_STAMP_COUNT; i++) {
            sl_bytes gzipped = sl_buffer_bytes(&alert.stamps[i]);
            stamps += gzipped.size > 0;
            if (!decode_as_gpu(gzipped, STARLING_EDGE_CORNER, plane))
                continue;
            CHECK(host_gives_plane(gzipped, STARLING_EDGE_CORNER, plane), "%s", alert.object_id);
            accepted++;
        }
    }
    CHECK(stamps > 500 && accepted == stamps, "%d of %d", accepted, stamps);
    sl_alert_free(&alert);
    source->close(source);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_what_it_accepts_is_what_the_host_gives),
        cmocka_unit_test(test_real_stamps_are_accepted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
