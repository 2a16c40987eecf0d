/* From photometry to the points that are fitted. */
#include <stdlib.h>
#include <string.h>

#include "support/check.h"
#include "support/villar_curves.h"
#include "support/villar_reference.h"

#define EPOCH SIMULATED_EPOCH_JD
#define R(day, flux, error) sl_point_of_flux(EPOCH + (day), STARLING_BAND_R, flux, error, false)
#define G(day, flux, error) sl_point_of_flux(EPOCH + (day), STARLING_BAND_G, flux, error, false)
#define THREE_IN_G G(-3, 10, 1), G(1, 20, 1), G(5, 10, 1)

static sl_batch prepared(sl_point *points, size_t count)
{
    sl_batch batch = empty_curve_batch(1);
    add_curve(&batch, &(sl_named_curve){.points = points, .count = count});
    return batch;
}

static void test_magnitudes_become_microjansky(void **state)
{
    (void)state;
    sl_point point = sl_point_of_mag(EPOCH, STARLING_BAND_G, 18.9, 0.1, true);
    CHECK(close_to(point.flux, -100, 1e-12, 0) && close_to(point.flux_err, 9.2103404, 1e-7, 0) &&
              point.negative,
          "%g +- %g", point.flux, point.flux_err);
}

static void test_points_are_merged_cut_and_scaled(void **state)
{
    (void)state;
    sl_point points[] = {
        R(-20, 100, 5),
        R(0, 100, 5), /* the later of equal peaks is phase 0 */
        R(10, 40, 3),
        R(10.025, 90, 4), /* weights 16 to 9 */
        R(10.05, 30, 2),  /* near the last, but not near the run's first */
        R(-50.5, 99, 1),
        R(100.5, 99, 1), /* outside the window */
        R(20, NAN, 1),
        R(21, 1e3, 0),
        R(22, 1e3, -1),
        R(23, INFINITY, 1),
        R(NAN, 1e3, 1),
        G(100, -4, 2),
        G(-50, 200, 10),
        G(3, 50, 1),
        sl_point_of_flux(EPOCH, STARLING_BAND_I, 1e4, 1, true),
    };
    static const sl_villar_point want[] = {
        {-20, 0.5f, 0.025f}, {0, 0.5f, 0.025f},  {10.009f, 0.29f, 0.012f}, {10.05f, 0.15f, 0.01f},
        {-50, 1, 0.05f},     {3, 0.25f, 0.005f}, {100, -0.02f, 0.01f},
    };
    sl_batch batch = prepared(points, SL_COUNT(points));
    const sl_villar_curve *curve = batch.curves;
    assert_int_equal(curve->counts[SL_VILLAR_R], 4);
    assert_int_equal(curve->counts[SL_VILLAR_G], 3);
    CHECK(curve->reference_jd == EPOCH && curve->peak_flux == 200 && !curve->negative_flux,
          "peak %g at %f", curve->peak_flux, curve->reference_jd);
    for (size_t i = 0; i < SL_COUNT(want); i++) {
        sl_villar_point got = curve->points[i];
        CHECK(close_to(got.phase, want[i].phase, 1e-6, 0) &&
                  close_to(got.flux, want[i].flux, 1e-6, 0) &&
                  close_to(got.error, want[i].error, 1e-6, 0),
              "point %zu is %g, %g, %g", i, got.phase, got.flux, got.error);
    }
    free_curve_batch(&batch);
}

static void test_a_curve_that_cannot_be_fitted_says_why(void **state)
{
    (void)state;
    struct {
        const char *reason;
        size_t count;
        sl_point points[6];
    } cases[] = {
        {"too_few_points: the fit needs 3 points in each of g and r, and has 0 in g and 0 in r", 0},
        {"has 0 in g and 1 in r", 1, {R(0, 9, 1)}},
        {"has 3 in g and 2 in r", 6, {R(0, 9, 1), R(1, 8, 1), R(2, 8, 0), THREE_IN_G}},
        {"3 in g and 2 in r, once merged", 6, {R(0, 9, 1), R(0.01, 8, 1), R(2, 8, 1), THREE_IN_G}},
        {"3 in g and 2 in r, once merged", 6, {R(0, 9, 1), R(1, 8, 1), R(200, 8, 1), THREE_IN_G}},
        {"fit_failed: there is no positive peak",
         6,
         {R(0, -1, 1), R(1, -2, 1), R(2, -3, 1), G(0, -1, 1), G(1, 0, 1), G(2, -1, 1)}},
        {"fit_failed: there is no positive peak",
         6,
         {R(0, 9, 1), R(1, -1e30, 1), R(2, 8, 1), THREE_IN_G}},
    };
    for (size_t i = 0; i < SL_COUNT(cases); i++) {
        sl_batch batch = simulated_curves(1, 1); /* a slot that has been used before */
        batch.count = 0;
        bool fittable = add_curve(
            &batch, &(sl_named_curve){.points = cases[i].points, .count = cases[i].count});
        CHECK(!fittable && batch.curves->counts[SL_VILLAR_G] == 0 &&
                  strstr(batch.results->reasons.text, cases[i].reason),
              "case %zu: \"%s\"", i, batch.results->reasons.text);
        free_curve_batch(&batch);
    }
}

static void test_row_order_changes_no_bit(void **state)
{
    (void)state;
    sl_random random = {3};
    sl_point points[200];
    for (size_t i = 0; i < SL_COUNT(points); i++) /* many share a time, and some a flux too */
        points[i] =
            sl_point_of_flux(EPOCH + floor(sl_random_uniform(&random, 0, 30)) * 0.03,
                             (starling_band)(i % 2), floor(sl_random_uniform(&random, 1, 5)) * 1.1,
                             sl_random_uniform(&random, 0.1, 1), false);
    sl_batch first = prepared(points, SL_COUNT(points));
    size_t bytes = (first.curves->counts[0] + first.curves->counts[1]) * sizeof(sl_villar_point);
    assert_true(bytes > 0);
    for (int round = 0; round < 20; round++) {
        for (size_t i = 1; i < SL_COUNT(points); i++) {
            size_t other = sl_random_bits(&random) % (i + 1);
            sl_point moved = points[i];
            points[i] = points[other];
            points[other] = moved;
        }
        sl_batch again = prepared(points, SL_COUNT(points));
        assert_memory_equal(again.curves->counts, first.curves->counts,
                            sizeof first.curves->counts);
        assert_memory_equal(again.curves->points, first.curves->points, bytes);
        assert_true(again.curves->peak_flux == first.curves->peak_flux &&
                    again.curves->reference_jd == first.curves->reference_jd);
        free_curve_batch(&again);
    }
    free_curve_batch(&first);
}

static void test_the_densest_curve_is_kept_whole(void **state)
{
    (void)state;
    sl_batch batch = empty_curve_batch(1);
    add_longest_curve(&batch, &(sl_random){1});
    for (int band = 0; band < SL_VILLAR_BANDS; band++) {
        int count = batch.curves->counts[band];
        CHECK(count >= SL_VILLAR_MAX_BAND_POINTS - 2 && count <= SL_VILLAR_MAX_BAND_POINTS,
              "%d points", count);
    }
    free_curve_batch(&batch);
}

static void test_the_model_has_its_known_values(void **state)
{
    (void)state;
    const double values[SL_VILLAR_PARAMETERS] = {100, 0.01, 20, -10, 2, 30, 5};
    static const struct {
        const char *why;
        double phase, flux;
    } cases[] = {
        {"half risen at t_0", -10, 50},
        {"on the plateau", 0, 90 * 0.99330714907572},
        {"one tau_fall after it", 40, 80 / M_E},
        {"long before, held at 50 tau_rise", -1e4, 200 * 1.92874984796392e-22},
    };
    for (size_t i = 0; i < SL_COUNT(cases); i++) {
        double flux = sl_villar_flux(values, cases[i].phase);
        CHECK(close_to(flux, cases[i].flux, 1e-9, 0), "%s: %g", cases[i].why, flux);
    }
}

static void test_draws_from_the_prior_are_allowed(void **state)
{
    (void)state;
    sl_random random = {9};
    for (int i = 0; i < 500; i++) {
        sl_villar_fit truth = draw_truth(&random);
        assert_true(is_allowed(&truth, 1e-12));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_magnitudes_become_microjansky),
        cmocka_unit_test(test_points_are_merged_cut_and_scaled),
        cmocka_unit_test(test_a_curve_that_cannot_be_fitted_says_why),
        cmocka_unit_test(test_row_order_changes_no_bit),
        cmocka_unit_test(test_the_densest_curve_is_kept_whole),
        cmocka_unit_test(test_the_model_has_its_known_values),
        cmocka_unit_test(test_draws_from_the_prior_are_allowed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
