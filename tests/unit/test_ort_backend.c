/* The ONNX Runtime backend keeps to the backends' contract. */
#include "simulate/network.h"
#include "simulate/onnx_writer.h"
#include "support/check.h"
#include "support/scoring.h"

#include <pthread.h>
#include <stdlib.h>

enum { ALERTS = 6, SCORES = ALERTS * SL_MAX_MODELS };

static sl_model_set models;

static int make_models(void **state)
{
    (void)state;
    for (sl_architecture kind = SL_ARCHITECTURE_ACAI; kind <= SL_ARCHITECTURE_BTSBOT1; kind++) {
        sl_model *model = &models.models[models.count++];
        sl_network *network = sl_network_generate(kind, 1);
        starling_error err;
        CHECK(network && sl_network_write_untrained(network, &model->file), "out of memory");
        CHECK_OK(sl_model_parse(model, &err));
        model->feature_set = kind == SL_ARCHITECTURE_ACAI ? SL_FEATURES_ACAI : SL_FEATURES_BTSBOT;
        sl_network_free(network);
    }
    return 0;
}

static int free_models(void **state)
{
    (void)state;
    sl_models_free(&models);
    return 0;
}

/* What is written is what was generated, and it responds to both inputs. */
static void test_generated_network_survives_its_file(void **state)
{
    (void)state;
    sl_batch batch = random_inputs(3, 1);
    for (int i = 0; i < SL_IMAGE_FLOATS; i++)
        batch.images[SL_IMAGE_FLOATS + i] = batch.images[i];
    for (int i = 0; i < SL_FEATURE_SETS * SL_FEATURE_COUNT; i++)
        batch.features[2 * SL_FEATURE_SETS * SL_FEATURE_COUNT + i] = batch.features[i];
    score_on_ort(&models, 3, &batch);
    for (int i = 0; i < models.count; i++) {
        sl_model generated = {.feature_set = models.models[i].feature_set,
                              .network = sl_network_generate((sl_architecture)i, 1)};
        const float *scores = batch.scores + i;
        assert_true(models.models[i].untrained);
        assert_true(close_to(scores[0], reference_score(&generated, &batch, 0), 0, 1e-6));
        assert_true(fabsf(scores[0] - scores[SL_MAX_MODELS]) > 1e-3);
        assert_true(fabsf(scores[0] - scores[(size_t)2 * SL_MAX_MODELS]) > 1e-3);
        sl_network_free(generated.network);
    }
    free_inputs(&batch);
}

static void test_writes_only_its_own_columns(void **state)
{
    (void)state;
    sl_batch batch = random_inputs(ALERTS, 2);
    for (int i = 0; i < SCORES; i++)
        batch.scores[i] = -1;
    batch.usable[1] = 0;
    batch.usable[2] = 1 << SL_FEATURES_ACAI;
    batch.usable[3] = 1 << SL_FEATURES_BTSBOT;
    score_on_ort(&models, 1 << 1, &batch);
    for (int i = 0; i < SCORES; i++) {
        int slot = i / SL_MAX_MODELS;
        float score = batch.scores[i];
        bool expected = i % SL_MAX_MODELS != 1   ? score == -1
                        : slot == 1 || slot == 2 ? isnan(score)
                                                 : score > 0 && score < 1;
        CHECK(expected, "slot %d, column %d: %g", slot, i % SL_MAX_MODELS, score);
    }
    free_inputs(&batch);
}

typedef struct {
    sl_backend *backend;
    int worker;
    sl_batch batch;
    starling_status status;
} job;

static void *run_job(void *context)
{
    job *work = context;
    work->status = work->backend->submit(work->backend, work->worker, &work->batch, NULL);
    return NULL;
}

static void test_scores_depend_on_neither_batch_nor_worker(void **state)
{
    (void)state;
    sl_batch all = random_inputs(ALERTS, 3);
    score_on_ort(&models, 3, &all);

    sl_backend_plan plan = {.models = &models, .tasks = 3, .batch_size = 1, .workers = ALERTS};
    sl_backend *backend;
    starling_error err;
    CHECK_OK(sl_ort_backend.open(&plan, &backend, &err));
    float alone[SCORES] = {0};
    job jobs[ALERTS];
    pthread_t threads[ALERTS];
    for (size_t i = 0; i < ALERTS; i++) {
        sl_batch one = {.count = 1,
                        .images = all.images + i * SL_IMAGE_FLOATS,
                        .features = all.features + i * SL_FEATURE_SETS * SL_FEATURE_COUNT,
                        .scores = alone + i * SL_MAX_MODELS,
                        .usable = all.usable + i};
        jobs[i] = (job){backend, (int)i, one};
        assert_int_equal(pthread_create(&threads[i], NULL, run_job, &jobs[i]), 0);
    }
    for (int i = 0; i < ALERTS; i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(jobs[i].status, STARLING_OK);
    }
    for (int i = 0; i < SCORES; i++)
        assert_true(alone[i] == all.scores[i]);
    backend->close(backend);
    free_inputs(&all);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_generated_network_survives_its_file),
        cmocka_unit_test(test_writes_only_its_own_columns),
        cmocka_unit_test(test_scores_depend_on_neither_batch_nor_worker),
    };
    return cmocka_run_group_tests(tests, make_models, free_models);
}
