#include "support/villar_curves.h"

#include "record/photometry.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/check.h"
#include "support/villar_reference.h"
#include "table/curves.h"

static const double PEAK_FLUX = 500;

static void observe_once(sl_random *random, const sl_villar_fit *truth, int band, double phase,
                         double error, sl_named_curve *curve)
{
    const double *values = truth->bands[band].values;
    double scatter = hypot(error * PEAK_FLUX, values[SL_VILLAR_EXTRA_SIGMA]);
    sl_point point = sl_point_of_flux(
        SIMULATED_EPOCH_JD + phase, band == SL_VILLAR_R ? STARLING_BAND_R : STARLING_BAND_G,
        sl_random_normal(random, sl_villar_flux(values, phase), scatter), error * PEAK_FLUX, false);
    CHECK(sl_named_curve_add(curve, point), "out of memory");
}

void observe_model(sl_random *random, const sl_villar_fit *truth, sampling how,
                   sl_named_curve *curve)
{
    double span = (how.last_phase - how.first_phase) / how.visits;
    for (int band = 0; band < SL_VILLAR_BANDS; band++)
        for (int i = 0; i < how.visits; i++)
            observe_once(random, truth, band,
                         how.first_phase + span * sl_random_uniform(random, i, i + 1), how.error,
                         curve);
}

sl_villar_fit draw_truth(sl_random *random)
{
    double values[SL_VILLAR_BANDS][SL_VILLAR_PARAMETERS];
    sl_villar_draw(random, PEAK_FLUX, values);
    sl_villar_fit truth = {.peak_flux = PEAK_FLUX, .reference_jd = SIMULATED_EPOCH_JD};
    for (int band = 0; band < SL_VILLAR_BANDS; band++)
        memcpy(truth.bands[band].values, values[band], sizeof values[band]);
    return truth;
}

sl_batch empty_curve_batch(int capacity)
{
    sl_batch batch = {.capacity = capacity,
                      .results = calloc(capacity, sizeof(sl_result)),
                      .curves = calloc(capacity, sizeof(sl_villar_curve))};
    CHECK(batch.results && batch.curves, "out of memory");
    return batch;
}

void free_curve_batch(sl_batch *batch)
{
    for (int slot = 0; slot < batch->capacity; slot++)
        sl_villar_curve_free(&batch->curves[slot]);
    free(batch->curves);
    free(batch->results);
}

bool add_curve(sl_batch *batch, const sl_named_curve *curve)
{
    CHECK(batch->count < batch->capacity, "the batch is full");
    int slot = batch->count++;
    sl_photometry measured = {0};
    sl_nights nights = {0};
    batch->results[slot] = (sl_result){0};
    bool prepared = sl_photometry_measured(curve->points, curve->count, &measured) &&
                    sl_nights_build(&nights, &measured) &&
                    sl_villar_prepare(&measured, &nights, STARLING_OBJECTIVE_BOOM,
                                      &batch->curves[slot], &batch->results[slot].reasons);
    sl_photometry_free(&measured);
    sl_nights_free(&nights);
    CHECK(prepared, "out of memory");
    return batch->curves[slot].counts[SL_VILLAR_R] > 0;
}

sl_villar_fit add_simulated_curve(sl_batch *batch, sl_random *random, sampling how)
{
    for (;; batch->count--) {
        sl_villar_fit truth = draw_truth(random);
        sl_named_curve curve = {0};
        observe_model(random, &truth, how, &curve);
        bool fittable = add_curve(batch, &curve);
        free(curve.points);
        if (fittable)
            return truth;
    }
}

void add_longest_curve(sl_batch *batch, sl_random *random)
{
    sl_villar_fit truth = draw_truth(random);
    sl_named_curve curve = {0};
    for (int i = -3000; i < 5000; i++)
        for (int band = 0; band < SL_VILLAR_BANDS; band++)
            observe_once(random, &truth, band, i * 0.04001, 0.03, &curve);
    add_curve(batch, &curve);
    free(curve.points);
}

sl_batch simulated_curves(int count, uint64_t seed)
{
    sl_random random = {seed};
    sl_batch batch = empty_curve_batch(count);
    while (batch.count < count) {
        int visits = (int)fmin(fmax(exp(sl_random_normal(&random, 2.8, 0.7)), 3), 150);
        add_simulated_curve(&batch, &random,
                            (sampling){-25, sl_random_uniform(&random, 10, 100), visits, 0.04});
    }
    return batch;
}

sl_batch extreme_curves(int count)
{
    sl_random random = {13};
    sl_batch batch = empty_curve_batch(count);
    sl_point points[40];
    while (batch.count < count) {
        double unit = pow(10, sl_random_uniform(&random, -100, 100)),
               days = pow(10, sl_random_uniform(&random, -0.5, 2.2));
        double flux_orders = sl_random_uniform(&random, 0, 8),
               error_orders = pow(10, sl_random_uniform(&random, -1, 2));
        size_t length = 6 + sl_random_bits(&random) % (SL_COUNT(points) - 5);
        for (size_t i = 0; i < length; i++) {
            points[i] = sl_point_of_flux(0, (starling_band)(i % 2), 0, 0, false);
            points[i].jd = SIMULATED_EPOCH_JD + sl_random_uniform(&random, 0, days);
            points[i].flux = unit * sl_random_normal(&random, 1, 1);
            points[i].flux *= points[i].flux < 0 ? pow(10, flux_orders) : 1;
            points[i].flux_err =
                unit * pow(10, sl_random_uniform(&random, -error_orders, error_orders) - 2);
        }
        if (!add_curve(&batch, &(sl_named_curve){.points = points, .count = length}))
            batch.count--;
    }
    return batch;
}

bool read_real_curves(sl_curve_set *set)
{
    const char *path = find_shared("curves/ztf_1000.csv");
    if (!path)
        return false;
    starling_error err;
    sl_table_reader reader = {0};
    CHECK_OK(sl_table_reader_add_file(&reader, path, NULL, &err));
    *set = reader.set;
    reader.set = (sl_curve_set){0};
    sl_table_reader_free(&reader);
    return true;
}

sl_batch real_curves(starling_objective objective, double **best_costs)
{
    sl_curve_set set;
    *best_costs = NULL;
    if (!read_real_curves(&set))
        return (sl_batch){0};
    sl_batch batch = empty_curve_batch((int)set.count);
    *best_costs = calloc(set.count, sizeof **best_costs);
    FILE *file = fopen(shared_or_skip("curves/best_known.csv"), "r");
    char line[256];
    CHECK(*best_costs && file && fgets(line, sizeof line, file),
          "cannot read the best known costs");
    while (fgets(line, sizeof line, file)) {
        enum { N_R, N_G, REFERENCE_JD, PEAK, BOOM_COST, LIKELIHOOD_COST, COLUMNS };
        double known[COLUMNS];
        char *rest = line;
        const char *id = strsep(&rest, ",");
        for (int column = 0; column < COLUMNS; column++) {
            CHECK(rest, "%s has too few columns", id);
            known[column] = strtod(strsep(&rest, ","), NULL);
        }
        const sl_villar_curve *curve = &batch.curves[batch.count];
        add_curve(&batch, sl_curve_set_get(&set, id));
        (*best_costs)[batch.count - 1] =
            known[objective == STARLING_OBJECTIVE_BOOM ? BOOM_COST : LIKELIHOOD_COST];
        CHECK(curve->counts[SL_VILLAR_R] == known[N_R] &&
                  curve->counts[SL_VILLAR_G] == known[N_G] &&
                  close_to(curve->reference_jd, known[REFERENCE_JD], 0, 1e-6) &&
                  close_to(curve->peak_flux, known[PEAK], 1e-7, 1e-6),
              "%s is not prepared as it was for its best known cost", id);
    }
    fclose(file);
    sl_curve_set_free(&set);
    return batch;
}

sl_backend *open_fitter(int device, starling_objective objective, int batch_size,
                        starling_error *err)
{
    static const sl_model_set no_models;
    sl_backend_plan plan = {.models = &no_models,
                            .tasks = SL_TASK_FIT,
                            .objective = objective,
                            .batch_size = batch_size,
                            .workers = 1,
                            .device = device};
    sl_backend *backend = NULL;
    return (device < 0 ? &sl_cpu_backend : &sl_cuda_backend)->open(&plan, &backend, err) ==
                   STARLING_OK
               ? backend
               : NULL;
}

void fit_slots(sl_backend *backend, const sl_batch *batch, int first, int count)
{
    starling_error err;
    sl_batch part = {.count = count,
                     .capacity = count,
                     .results = batch->results + first,
                     .curves = batch->curves + first};
    CHECK_OK(backend->submit(backend, 0, &part, &err));
    if (backend->wait)
        CHECK_OK(backend->wait(backend, 0, &part, &err));
}

void check_real_curves(int device)
{
    for (int boom = 0; boom < 2; boom++) {
        starling_objective objective =
            boom ? STARLING_OBJECTIVE_BOOM : STARLING_OBJECTIVE_LIKELIHOOD;
        starling_error err;
        double *best_costs;
        sl_batch batch = real_curves(objective, &best_costs);
        sl_backend *backend = open_fitter(device, objective, batch.count, &err);
        CHECK(backend, "%s", err.message);
        fit_slots(backend, &batch, 0, batch.count);
        for (int slot = 0; slot < batch.count; slot++)
            check_fit(&batch.results[slot].fit, &batch.curves[slot], objective);
        double share = share_within(&batch, best_costs, objective, 0.1);
        CHECK(share >= (boom ? 0.995 : 0.98), "only %.4f are within 0.1", share);
        backend->close(backend);
        free(best_costs);
        free_curve_batch(&batch);
    }
}
