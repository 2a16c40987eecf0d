/* The forecast on the CPU and on a GPU, against its float64 definition. */
#include <stdlib.h>
#include <string.h>

#include "engine/engine.h"
#include "fit/forecast/curve.h"
#include "support/check.h"
#include "support/forecast_reference.h"

static sl_backend *open_or_skip(const sl_backend_kind *kind, int batch_size)
{
    starling_error err;
    sl_backend *backend = open_forecaster(kind, batch_size, &err);
    if (!backend && err.status == STARLING_UNAVAILABLE) {
        print_message("needs a GPU\n");
        skip();
    }
    CHECK(backend, "%s", err.message);
    return backend;
}

static void check_against_the_definition(const sl_backend_kind *kind)
{
    enum { COUNT = 203 };
    sl_backend *backend = open_or_skip(kind, COUNT);
    sl_batch batch = varied_forecast_batch(COUNT);
    for (int slot = 0; slot < COUNT; slot++)
        batch.results[slot].forecast.present = true; /* as a batch that is used again has it */
    forecast_slots(backend, &batch, 0, COUNT);
    int present = 0;
    for (int slot = 0; slot < COUNT; slot++) {
        sl_forecast expected = reference_forecast(&batch.forecast_curves[slot]);
        check_forecast(&batch.results[slot].forecast, &expected);
        present += expected.present;
    }
    CHECK(present > COUNT / 2 && present < COUNT, "%d curves have a forecast", present);
    free_forecast_batch(&batch);
    backend->close(backend);
}

static bool are_identical(const sl_forecast *a, const sl_forecast *b)
{
    bool same = a->present == b->present && a->p_bright == b->p_bright;
    for (int q = 0; q < SL_QUANTILES; q++)
        same &= a->peak_jd[q] == b->peak_jd[q] && a->peak_mag[q] == b->peak_mag[q] &&
                a->mag_3d[q] == b->mag_3d[q] && a->mag_7d[q] == b->mag_7d[q];
    for (int type = 0; type < SL_FORECAST_TYPES; type++)
        same &= a->p_type[type] == b->p_type[type];
    return same;
}

/* The same few curves alone, and then in every place of a batch of `count`. */
static void check_batches_do_not_matter(const sl_backend_kind *kind, int count)
{
    enum { DISTINCT = 37 };
    sl_backend *backend = open_or_skip(kind, count);
    sl_batch few = varied_forecast_batch(DISTINCT);
    sl_batch many = {.results = calloc((size_t)count, sizeof(sl_result)),
                     .forecast_curves = calloc((size_t)count, sizeof(sl_forecast_curve))};
    CHECK(many.results && many.forecast_curves, "out of memory");
    for (int slot = 0; slot < DISTINCT; slot++)
        forecast_slots(backend, &few, slot, 1);
    for (int slot = 0; slot < count; slot++)
        many.forecast_curves[slot] = few.forecast_curves[slot % DISTINCT];
    forecast_slots(backend, &many, 0, count);
    for (int slot = 0; slot < count; slot++)
        CHECK(are_identical(&many.results[slot].forecast, &few.results[slot % DISTINCT].forecast),
              "slot %d differs", slot);
    free_forecast_batch(&few);
    free_forecast_batch(&many);
    backend->close(backend);
}

/* Times from seconds to years apart, any brightness, and errors from tiny to as large as the flux.
 */
static sl_photometry wild_points(sl_random *random)
{
    sl_photometry points = {0};
    double step = exp(sl_random_uniform(random, -12, 4));
    double level = sl_random_uniform(random, 12, 21),
           scatter = exp(sl_random_uniform(random, -8, 0.5));
    double error = exp(sl_random_uniform(random, -12, 0)), jd = SUPERNOVA_PEAK_JD;
    for (int left = (int)exp(sl_random_uniform(random, 1, 7)); left > 0; left--) {
        jd += step * sl_random_uniform(random, 0, 1);
        starling_band band = (starling_band)sl_random_uniform(random, 0, 3);
        double mag = sl_random_normal(random, level, scatter);
        sl_point point = sl_random_uniform(random, 0, 1) < 0.2
                             ? sl_point_of_limit(jd, band, sl_random_uniform(random, 5, 35))
                             : sl_point_of_mag(jd, band, mag, error, false);
        CHECK(sl_photometry_add(&points, point), "out of memory");
    }
    return points;
}

static bool ascends(const float *quantiles)
{
    return isfinite(quantiles[SL_P16]) && quantiles[SL_P16] <= quantiles[SL_P50] &&
           quantiles[SL_P50] <= quantiles[SL_P84] && isfinite(quantiles[SL_P84]);
}

static bool is_well_formed(const sl_forecast *f)
{
    float total = 0;
    for (int type = 0; type < SL_FORECAST_TYPES; type++)
        total += f->p_type[type] >= 0 ? f->p_type[type] : NAN;
    return close_to(total, 1, 0, 1e-5) && f->p_bright >= 0 && f->p_bright <= 1 &&
           ascends(f->peak_mag) && ascends(f->mag_3d) && ascends(f->mag_7d) &&
           f->first_jd <= f->peak_jd[SL_P16] && f->peak_jd[SL_P16] <= f->peak_jd[SL_P50] &&
           f->peak_jd[SL_P50] <= f->peak_jd[SL_P84] && isfinite(f->peak_jd[SL_P84]);
}

static void check_wild_curves(const sl_backend_kind *kind)
{
    enum { COUNT = 1000 };
    sl_backend *backend = open_or_skip(kind, COUNT);
    sl_batch batch = varied_forecast_batch(COUNT);
    sl_random random = {3};
    for (int slot = 0; slot < COUNT; slot++) {
        sl_photometry points = wild_points(&random);
        batch.results[slot].reasons = (sl_reasons){0};
        sl_forecast_prepare(&points, 0, &batch.forecast_curves[slot], &batch.results[slot].reasons);
        sl_photometry_free(&points);
    }
    forecast_slots(backend, &batch, 0, COUNT);
    int present = 0;
    for (const sl_result *result = batch.results; result != batch.results + COUNT; result++) {
        present += result->forecast.present;
        CHECK(result->forecast.present ? is_well_formed(&result->forecast) : result->reasons.kinds,
              "slot %td has neither a sound forecast nor a reason", result - batch.results);
    }
    CHECK(present > COUNT / 2, "only %d curves have a forecast", present);
    free_forecast_batch(&batch);
    backend->close(backend);
}

static void test_the_cpu_agrees_with_the_definition(void **state)
{
    (void)state;
    check_against_the_definition(&sl_cpu_backend);
}

static void test_the_gpu_agrees_with_the_definition(void **state)
{
    (void)state;
    check_against_the_definition(&sl_cuda_backend);
}

static void test_a_forecast_on_the_cpu_does_not_depend_on_its_batch(void **state)
{
    (void)state;
    check_batches_do_not_matter(&sl_cpu_backend, 100);
}

static void test_a_forecast_on_the_gpu_does_not_depend_on_its_batch(void **state)
{
    (void)state;
    check_batches_do_not_matter(&sl_cuda_backend, SL_MAX_BATCH_SIZE);
}

static void test_the_cpu_gives_wild_curves_a_sound_forecast_or_a_reason(void **state)
{
    (void)state;
    check_wild_curves(&sl_cpu_backend);
}

static void test_the_gpu_gives_wild_curves_a_sound_forecast_or_a_reason(void **state)
{
    (void)state;
    check_wild_curves(&sl_cuda_backend);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_cpu_agrees_with_the_definition),
        cmocka_unit_test(test_the_gpu_agrees_with_the_definition),
        cmocka_unit_test(test_a_forecast_on_the_cpu_does_not_depend_on_its_batch),
        cmocka_unit_test(test_a_forecast_on_the_gpu_does_not_depend_on_its_batch),
        cmocka_unit_test(test_the_cpu_gives_wild_curves_a_sound_forecast_or_a_reason),
        cmocka_unit_test(test_the_gpu_gives_wild_curves_a_sound_forecast_or_a_reason),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
