/* The CPU's fit against the float64 definition: its minimum, its errors and its repeatability. */
#include <pthread.h>
#include <stdlib.h>

#include "backend/cpu/villar_cpu.h"
#include "support/check.h"
#include "support/villar_coverage.h"
#include "support/villar_reference.h"

static const starling_objective objectives[] = {STARLING_OBJECTIVE_LIKELIHOOD,
                                                STARLING_OBJECTIVE_BOOM};

static void fit_all(const sl_batch *batch, starling_objective objective)
{
    starling_error err;
    sl_backend *backend = open_fitter(-1, objective, batch->count, &err);
    CHECK(backend, "%s", err.message);
    fit_slots(backend, batch, 0, batch->count);
    backend->close(backend);
}

/* What a plain random walk downhill, in float64, can still gain. */
static double gain_of_a_random_descent(sl_villar_fit fit, const sl_villar_curve *curve,
                                       starling_objective objective)
{
    sl_random random = {7};
    double start = reference_cost(&fit, curve, objective), lowest = start;
    for (int i = 0; i < 600; i++) {
        searched_values x = searched_from(&fit);
        for (int moves = 0; moves <= i % 3; moves++) {
            int d = (int)(sl_random_bits(&random) % SL_VILLAR_DIMENSIONS);
            x.at[d] += sl_random_normal(
                &random, 0, sl_villar_prior(d).sd * pow(10, sl_random_uniform(&random, -3, -1)));
        }
        sl_villar_fit trial = fit;
        store_searched(&x, &trial);
        double cost =
            is_allowed(&trial, 1e-6) ? reference_cost(&trial, curve, objective) : INFINITY;
        if (cost < lowest) {
            lowest = cost;
            fit = trial;
        }
    }
    return start - lowest;
}

static void test_fits_are_minima_of_the_definition(void **state)
{
    (void)state;
    sl_batch batch = simulated_curves(40, 1);
    for (size_t o = 0; o < SL_COUNT(objectives); o++) {
        fit_all(&batch, objectives[o]);
        for (int slot = 0; slot < batch.count; slot++) {
            check_fit(&batch.results[slot].fit, &batch.curves[slot], objectives[o]);
            double gain = gain_of_a_random_descent(batch.results[slot].fit, &batch.curves[slot],
                                                   objectives[o]);
            CHECK(gain < 0.02, "curve %d is %g above a minimum", slot, gain);
        }
    }
    free_curve_batch(&batch);
}

static void test_avx2_finds_what_the_scalar_path_finds(void **state)
{
    (void)state;
    if (sl_villar_fastest_path() != SL_VILLAR_AVX2) {
        print_message("needs AVX2\n");
        skip();
    }
    sl_batch batch = simulated_curves(20, 2);
    int different = 0;
    for (size_t o = 0; o < SL_COUNT(objectives); o++) {
        for (int slot = 0; slot < batch.count; slot++) {
            sl_villar_fit scalar, avx2;
            sl_villar_fit_curve(&batch.curves[slot], objectives[o], SL_VILLAR_SCALAR, &scalar);
            sl_villar_fit_curve(&batch.curves[slot], objectives[o], SL_VILLAR_AVX2, &avx2);
            check_fit(&scalar, &batch.curves[slot], objectives[o]);
            different += !close_to(avx2.cost, scalar.cost, 0, 0.02);
        }
    }
    CHECK(different <= 1, "%d costs differ", different); /* rounding can pick another valley */
    free_curve_batch(&batch);
}

static void test_the_longest_curve_is_fitted_whole(void **state)
{
    (void)state;
    sl_batch batch = empty_curve_batch(1);
    add_longest_curve(&batch, &(sl_random){1});
    fit_all(&batch, STARLING_OBJECTIVE_LIKELIHOOD);
    check_fit(&batch.results->fit, batch.curves, STARLING_OBJECTIVE_LIKELIHOOD);
    CHECK(close_to(batch.results->fit.reduced_chi2, 1, 0, 0.05), "%g",
          batch.results->fit.reduced_chi2);
    free_curve_batch(&batch);
}

static void *fit_on_a_thread(void *batch)
{
    fit_all(batch, STARLING_OBJECTIVE_LIKELIHOOD);
    return NULL;
}

static void test_batch_position_and_threads_change_no_bit(void **state)
{
    (void)state;
    enum { COUNT = 12, PART = 3 };
    sl_batch whole = simulated_curves(COUNT, 3), parts = simulated_curves(COUNT, 3),
             views[COUNT / PART];
    fit_all(&whole, STARLING_OBJECTIVE_LIKELIHOOD);
    pthread_t threads[COUNT / PART];
    for (size_t i = 0; i < SL_COUNT(threads); i++) {
        views[i] = (sl_batch){
            .count = PART, .results = parts.results + i * PART, .curves = parts.curves + i * PART};
        assert_int_equal(pthread_create(&threads[i], NULL, fit_on_a_thread, &views[i]), 0);
    }
    for (size_t i = 0; i < SL_COUNT(threads); i++)
        pthread_join(threads[i], NULL);
    for (int slot = 0; slot < COUNT; slot++)
        assert_true(same_bits(&whole.results[slot].fit, &parts.results[slot].fit));
    free_curve_batch(&whole);
    free_curve_batch(&parts);
}

static void test_an_unfittable_slot_forgets_its_last_fit(void **state)
{
    (void)state;
    sl_batch batch = empty_curve_batch(1);
    add_curve(&batch, &(sl_named_curve){0});
    batch.results->fit.present = true;
    fit_all(&batch, STARLING_OBJECTIVE_LIKELIHOOD);
    assert_false(batch.results->fit.present);
    free_curve_batch(&batch);
}

static void test_errors_cover_the_truth(void **state)
{
    (void)state;
    double shares[COVERED_QUANTITIES];
    measure_coverage((sampling){-50, 100, 50, 0.03}, STARLING_OBJECTIVE_LIKELIHOOD, 600, shares);
    for (int q = 0; q < COVERED_QUANTITIES; q++)
        CHECK(shares[q] >= 0.6 && shares[q] <= 0.8, "%s is covered in %.3f", covered_names[q],
              shares[q]);
}

static void test_real_curves_reach_the_best_known_costs(void **state)
{
    (void)state;
    shared_or_skip("curves/best_known.csv");
    check_real_curves(-1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_fits_are_minima_of_the_definition),
        cmocka_unit_test(test_avx2_finds_what_the_scalar_path_finds),
        cmocka_unit_test(test_the_longest_curve_is_fitted_whole),
        cmocka_unit_test(test_batch_position_and_threads_change_no_bit),
        cmocka_unit_test(test_an_unfittable_slot_forgets_its_last_fit),
        cmocka_unit_test(test_errors_cover_the_truth),
        cmocka_unit_test(test_real_curves_reach_the_best_known_costs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
