/* The fit's kernels against the float64 definition and against the CPU. */
#include <stdlib.h>

#include "backend/cpu/villar_cpu.h"
#include "engine/engine.h"
#include "support/check.h"
#include "support/villar_curves.h"
#include "support/villar_reference.h"

static const starling_objective objectives[] = {STARLING_OBJECTIVE_LIKELIHOOD,
                                                STARLING_OBJECTIVE_BOOM};

static void skip_without_gpu(void)
{
    starling_error err;
    int devices;
    if (sl_cuda_backend.count_devices(&devices, &err) != STARLING_OK) {
        print_message("needs a GPU\n");
        skip();
    }
}

static sl_backend *gpu_or_skip(starling_objective objective, int batch_size)
{
    starling_error err;
    skip_without_gpu();
    sl_backend *gpu = open_fitter(0, objective, batch_size, &err);
    CHECK(gpu, "%s", err.message);
    return gpu;
}

/* Lengths that need every size of team, with slots that cannot be fitted among them. */
static sl_batch curves_of_every_length(int count)
{
    static const int visits[] = {4, 9, 15, 22, 30, 45, 70, 130, 260, 520, 1100, 1700};
    sl_random random = {5};
    sl_batch batch = empty_curve_batch(count);
    add_longest_curve(&batch, &random);
    while (batch.count < count) {
        if (batch.count % 10 == 3)
            add_curve(&batch, &(sl_named_curve){0});
        else
            add_simulated_curve(&batch, &random,
                                (sampling){-30, 90, visits[batch.count % SL_COUNT(visits)], 0.04});
    }
    return batch;
}

static bool errors_agree(const sl_villar_fit *a, const sl_villar_fit *b)
{
    bool agree = close_to(a->g_minus_r_err, b->g_minus_r_err, 0.1, 0);
    for (int band = 0; band < SL_VILLAR_BANDS; band++)
        for (int p = 0; p < SL_VILLAR_PARAMETERS; p++)
            agree &= close_to(a->bands[band].errors[p], b->bands[band].errors[p], 0.1, 0);
    return agree && a->poor_fit == b->poor_fit && a->before_peak == b->before_peak &&
           a->on_bound == b->on_bound;
}

static void test_fits_agree_with_the_definition_and_the_cpu(void **state)
{
    (void)state;
    enum { COUNT = 110 };
    for (size_t o = 0; o < SL_COUNT(objectives); o++) {
        sl_backend *gpu = gpu_or_skip(objectives[o], COUNT);
        sl_batch batch = curves_of_every_length(COUNT);
        for (int slot = 0; slot < COUNT; slot++)
            batch.results[slot].fit.present = true;
        fit_slots(gpu, &batch, 0, COUNT);
        int other_costs = 0, other_errors = 0;
        for (int slot = 0; slot < COUNT; slot++) {
            sl_villar_fit cpu, *fit = &batch.results[slot].fit;
            sl_villar_fit_curve(&batch.curves[slot], objectives[o], sl_villar_fastest_path(), &cpu);
            assert_int_equal(fit->present, cpu.present);
            if (!cpu.present)
                continue;
            check_fit(fit, &batch.curves[slot], objectives[o]);
            other_costs += !close_to(fit->cost, cpu.cost, 0, 0.1);
            other_errors += !errors_agree(fit, &cpu);
        }
        CHECK(other_costs <= 2 && other_errors <= COUNT / 10,
              "%d costs and %d sets of errors differ from the CPU's", other_costs, other_errors);
        free_curve_batch(&batch);
        gpu->close(gpu);
    }
}

/* The whole batch has too many points for one round on the device. */
static void test_a_fit_does_not_depend_on_its_batch(void **state)
{
    (void)state;
    enum { COUNT = 44 };
    for (size_t o = 0; o < SL_COUNT(objectives); o++) {
        sl_backend *gpu = gpu_or_skip(objectives[o], COUNT);
        sl_batch whole = curves_of_every_length(COUNT), parts = curves_of_every_length(COUNT);
        fit_slots(gpu, &whole, 0, COUNT);
        for (int size = 1; size <= 7; size += 6) {
            for (int first = 0; first < COUNT; first += size)
                fit_slots(gpu, &parts, first, SL_MIN(size, COUNT - first));
            for (int slot = 0; slot < COUNT; slot++)
                CHECK(same_bits(&whole.results[slot].fit, &parts.results[slot].fit),
                      "slot %d differs in batches of %d", slot, size);
        }
        free_curve_batch(&whole);
        free_curve_batch(&parts);
        gpu->close(gpu);
    }
}

static void test_the_largest_batch_gives_the_same_fits(void **state)
{
    (void)state;
    enum { DISTINCT = 13 };
    sl_backend *gpu = gpu_or_skip(STARLING_OBJECTIVE_LIKELIHOOD, SL_MAX_BATCH_SIZE);
    sl_batch few = curves_of_every_length(DISTINCT);
    static sl_villar_curve curves[SL_MAX_BATCH_SIZE];
    sl_batch many = {.count = SL_MAX_BATCH_SIZE,
                     .results = calloc(SL_MAX_BATCH_SIZE, sizeof(sl_result)),
                     .curves = curves};
    CHECK(many.results, "out of memory");
    for (int slot = 0; slot < many.count; slot++)
        curves[slot] = few.curves[slot % DISTINCT];
    fit_slots(gpu, &few, 0, few.count);
    fit_slots(gpu, &many, 0, many.count);
    for (int slot = 0; slot < many.count; slot++)
        CHECK(same_bits(&many.results[slot].fit, &few.results[slot % DISTINCT].fit),
              "slot %d differs", slot);
    free(many.results);
    free_curve_batch(&few);
    gpu->close(gpu);
}

static void test_real_curves_reach_the_best_known_costs(void **state)
{
    (void)state;
    shared_or_skip("curves/best_known.csv");
    skip_without_gpu();
    check_real_curves(0);
}

static void test_extreme_values_get_finite_fits(void **state)
{
    (void)state;
    for (size_t o = 0; o < SL_COUNT(objectives); o++) {
        sl_backend *gpu = gpu_or_skip(objectives[o], 300);
        sl_batch batch = extreme_curves(300);
        fit_slots(gpu, &batch, 0, batch.count);
        for (int slot = 0; slot < batch.count; slot++)
            check_fit(&batch.results[slot].fit, &batch.curves[slot], objectives[o]);
        free_curve_batch(&batch);
        gpu->close(gpu);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_fits_agree_with_the_definition_and_the_cpu),
        cmocka_unit_test(test_a_fit_does_not_depend_on_its_batch),
        cmocka_unit_test(test_the_largest_batch_gives_the_same_fits),
        cmocka_unit_test(test_real_curves_reach_the_best_known_costs),
        cmocka_unit_test(test_extreme_values_get_finite_fits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
