/* Curves that are not well-behaved supernovae: each gets a finite, allowed fit and the right flags.
 */
#include <stdlib.h>

#include "backend/cpu/villar_cpu.h"
#include "support/check.h"
#include "support/villar_curves.h"
#include "support/villar_reference.h"

static const sl_villar_fit SUPERNOVA = {
    .bands = {{{550, 0.008, 18, -12, 2.5, 28, 5}}, {{520, 0.007, 15, -13, 2, 16, 5}}}};

/* Frees the points. */
static sl_villar_fit fit_of(sl_named_curve *curve, starling_objective objective)
{
    sl_batch batch = empty_curve_batch(1);
    CHECK(add_curve(&batch, curve), "%s", batch.results->reasons.text);
    sl_villar_fit fit;
    sl_villar_fit_curve(batch.curves, objective, sl_villar_fastest_path(), &fit);
    check_fit(&fit, batch.curves, objective);
    free_curve_batch(&batch);
    free(curve->points);
    return fit;
}

static sl_named_curve supernova_until(double last_phase)
{
    sl_named_curve curve = {0};
    observe_model(&(sl_random){4}, &SUPERNOVA, (sampling){-22, last_phase, 20, 0.02}, &curve);
    return curve;
}

/* `count` points from phase 0 to `days`, in r and g by turns. */
static sl_named_curve sampled(double (*flux_at)(double), double days, int count, double error)
{
    sl_random random = {6};
    sl_named_curve curve = {0};
    for (int i = 0; i < count; i++) {
        double day = days * i / (count - 1), flux = sl_random_normal(&random, flux_at(day), error);
        assert_true(sl_named_curve_add(&curve, sl_point_of_flux(SIMULATED_EPOCH_JD + day,
                                                                (starling_band)(i % 2), flux, error,
                                                                false)));
    }
    return curve;
}

static double plateau(double day) { return 100 - 0.001 * day; }
static double flash(double day) { return 100 * exp(-pow((day - 1.5) / 0.5, 2)); }
static double pulsation(double day) { return 100 + 70 * sin(day); }
static double nothing(double day) { return 0 * day; }

static void test_a_supernova_has_no_flags(void **state)
{
    (void)state;
    for (int objective = 0; objective < 2; objective++) {
        sl_named_curve curve = supernova_until(60);
        sl_villar_fit fit = fit_of(&curve, (starling_objective)objective);
        assert_false(fit.on_bound || fit.negative_flux || fit.before_peak || fit.poor_fit);
    }
}

static void test_negative_subtractions_are_flagged(void **state)
{
    (void)state;
    sl_named_curve positive = supernova_until(60), negative = supernova_until(60);
    for (size_t i = 0; i < negative.count; i++)
        negative.points[i].negative = true;
    sl_villar_fit want = fit_of(&positive, STARLING_OBJECTIVE_LIKELIHOOD),
                  got = fit_of(&negative, STARLING_OBJECTIVE_LIKELIHOOD);
    assert_true(got.negative_flux && got.cost == want.cost);
}

static void test_a_rising_curve_is_before_its_peak(void **state)
{
    (void)state;
    sl_named_curve rising = supernova_until(-9), fading = supernova_until(12);
    assert_true(fit_of(&rising, STARLING_OBJECTIVE_LIKELIHOOD).before_peak);
    assert_false(fit_of(&fading, STARLING_OBJECTIVE_LIKELIHOOD).before_peak);
}

static void test_a_plateau_and_a_flash_rest_on_bounds(void **state)
{
    (void)state;
    sl_named_curve long_plateau = sampled(plateau, 150, 30, 1),
                   short_flash = sampled(flash, 20, 80, 1);
    assert_true(fit_of(&long_plateau, STARLING_OBJECTIVE_LIKELIHOOD).on_bound);
    assert_true(fit_of(&short_flash, STARLING_OBJECTIVE_LIKELIHOOD).on_bound);
}

/* With no points around it, the best that the model can do is to call it scatter. */
static void test_a_flash_alone_is_a_poor_fit(void **state)
{
    (void)state;
    sl_named_curve curve = sampled(flash, 3, 30, 1);
    assert_true(fit_of(&curve, STARLING_OBJECTIVE_LIKELIHOOD).poor_fit);
}

static void test_a_variable_star_is_a_poor_fit(void **state)
{
    (void)state;
    for (int objective = 0; objective < 2; objective++) {
        sl_named_curve curve = sampled(pulsation, 90, 60, 3);
        assert_true(fit_of(&curve, (starling_objective)objective).poor_fit);
    }
}

static void test_noise_with_bad_rows_gets_a_finite_fit(void **state)
{
    (void)state;
    for (int objective = 0; objective < 2; objective++) {
        sl_named_curve curve = sampled(nothing, 40, 21, 5);
        curve.points[3].flux_err = 0;
        curve.points[8].flux = NAN;
        curve.points[20].jd += 200;
        sl_villar_fit fit = fit_of(&curve, (starling_objective)objective);
        assert_int_equal(fit.bands[SL_VILLAR_R].n_points + fit.bands[SL_VILLAR_G].n_points, 18);
    }
}

static void test_extreme_values_get_finite_fits(void **state)
{
    (void)state;
    sl_batch batch = extreme_curves(300);
    for (int slot = 0; slot < batch.count; slot++) {
        for (int objective = 0; objective < 2; objective++) {
            sl_villar_fit fit;
            sl_villar_fit_curve(&batch.curves[slot], (starling_objective)objective,
                                sl_villar_fastest_path(), &fit);
            check_fit(&fit, &batch.curves[slot], (starling_objective)objective);
        }
    }
    free_curve_batch(&batch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_supernova_has_no_flags),
        cmocka_unit_test(test_negative_subtractions_are_flagged),
        cmocka_unit_test(test_a_rising_curve_is_before_its_peak),
        cmocka_unit_test(test_a_plateau_and_a_flash_rest_on_bounds),
        cmocka_unit_test(test_a_flash_alone_is_a_poor_fit),
        cmocka_unit_test(test_a_variable_star_is_a_poor_fit),
        cmocka_unit_test(test_noise_with_bad_rows_gets_a_finite_fit),
        cmocka_unit_test(test_extreme_values_get_finite_fits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
