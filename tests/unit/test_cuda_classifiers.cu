/* The CUDA backend and its classifier kernels. Tests that need a GPU skip without one. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backend/cuda/layout.cuh"

extern "C" {
#include "archive/files.h"
#include "base/random.h"
#include "engine/prepare.h"
#include "support/check.h"
#include "support/generated_models.h"
#include "support/scoring.h"
}

static const size_t MIB = (size_t)1 << 20;

/* In score. BTSbot v2's limit is 0.03 in logit, which is at most a quarter of that in score. */
static const double ERROR_LIMITS[SL_CLASSIFIER_ARCHITECTURES] = {1e-4, 1e-3, 0.03 / 4};

static void need_gpu(void)
{
    sl_device device;
    starling_error err;
    if (sl_cuda_backend.describe(0, &device, &err) == STARLING_OK)
        return;
    print_message("needs a GPU (%s)\n", err.message);
    skip();
}

static sl_backend_plan plan_for(const sl_model_set *set, int batch_size, int workers)
{
    sl_backend_plan plan = {};
    plan.models = set;
    plan.tasks = (1u << set->count) - 1;
    plan.batch_size = batch_size;
    plan.workers = workers;
    return plan;
}

static sl_backend *open_backend(sl_backend_plan plan)
{
    sl_backend *backend;
    starling_error err;
    CHECK_OK(sl_cuda_backend.open(&plan, &backend, &err));
    return backend;
}

static void score(sl_backend *backend, sl_batch *batch)
{
    starling_error err;
    CHECK_OK(backend->submit(backend, 0, batch, &err));
    CHECK_OK(backend->wait(backend, 0, batch, &err));
}

static void score_once(sl_backend_plan plan, sl_batch *batch)
{
    sl_backend *backend = open_backend(plan);
    score(backend, batch);
    backend->close(backend);
}

static sl_model_set one_of_each(void)
{
    sl_model_set set = {};
    for (int i = 0; i < SL_CLASSIFIER_ARCHITECTURES; i++)
        add_generated(&set, (sl_architecture)i, 1);
    return set;
}

/* Frees the set. */
static void check_against_reference(sl_model_set *set, int alerts)
{
    sl_batch batch = random_inputs(alerts, 1);
    score_once(plan_for(set, alerts, 1), &batch);
    for (int i = 0; i < set->count; i++)
        for (int slot = 0; slot < alerts; slot++) {
            double got = batch.scores[slot * SL_MAX_MODELS + i];
            double want = reference_score(&set->models[i], &batch, slot);
            CHECK(close_to(got, want, 0, ERROR_LIMITS[set->models[i].network->architecture]),
                  "model %d, alert %d: %.7f, but the reference gives %.7f", i, slot, got, want);
        }
    free_inputs(&batch);
    sl_models_free(set);
}

static void test_acai_matches_the_reference(void **)
{
    need_gpu();
    static const float biases[32] = {0.02f, -0.01f, 0.03f, 0.05f, -0.04f, 0.01f};
    sl_model_set set = {};
    add_generated(&set, SL_ARCHITECTURE_ACAI, 3);
    for (sl_conv &conv : set.models[2].network->acai.depthwise)
        conv.bias = biases;
    check_against_reference(&set, 7);
}

static void test_btsbot1_matches_the_reference(void **)
{
    need_gpu();
    sl_model_set set = {};
    add_generated(&set, SL_ARCHITECTURE_BTSBOT1, 2);
    check_against_reference(&set, 3);
}

static void test_convnext_matches_the_reference(void **)
{
    need_gpu();
    sl_model_set set = {};
    add_generated(&set, SL_ARCHITECTURE_CONVNEXT, 2);
    check_against_reference(&set, 7);
}

static void test_head_takes_its_shape_from_the_network(void **)
{
    need_gpu();
    enum { WIDEST = 1021 };
    static float weights[64 * WIDEST];
    sl_random random = {5};
    for (float &weight : weights)
        weight = (float)sl_random_normal(&random, 0, 0.1);
    sl_model_set set = {};
    add_generated(&set, SL_ARCHITECTURE_ACAI, 3);
    set.models[0].network->head.joint = {3,
                                         {{64, WIDEST, weights, weights, SL_ACTIVATION_GELU},
                                          {WIDEST, 3, weights, weights, SL_ACTIVATION_NONE},
                                          {3, 1, weights, weights, SL_ACTIVATION_NONE}}};
    sl_head *bare = &set.models[1].network->head;
    bare->features.count = 0;
    bare->joint = {1, {{32 + SL_FEATURE_COUNT, 1, weights, weights, SL_ACTIVATION_NONE}}};
    for (float &scale : bare->scale)
        scale = 1e-3f;
    check_against_reference(&set, 7);
}

static void test_real_alerts_match_onnx_runtime(void **)
{
    need_gpu();
    sl_engine_options options = {};
    options.device = "cuda:0";
    options.no_fit = true;
    options.models.folder = shared_or_skip("models");
    sl_engine *engine;
    starling_error err;
    CHECK_OK(sl_engine_open(&options, &engine, &err));
    const sl_model_set *set = sl_engine_about(engine)->models;
    sl_batch *batch = sl_engine_new_batch(engine);
    sl_preparer *preparer = sl_preparer_new(engine);
    CHECK(batch && preparer, "out of memory");
    sl_preparer_decode_stamps(preparer);
    const char *folder = shared_or_skip("alerts/ztf");
    sl_source *source;
    sl_files_options reading = {};
    CHECK_OK(sl_files_open(&folder, 1, &reading, &source, &err));
    while (batch->count < batch->capacity &&
           source->read(source, 0, &batch->alerts[batch->count], &err) == SL_READ_ALERT)
        CHECK_OK(sl_prepare(preparer, batch, batch->count++, &err));
    source->close(source);

    static float ours[SL_DEFAULT_BATCH_SIZE * SL_MAX_MODELS];
    score_once(plan_for(set, batch->count, 1), batch);
    memcpy(ours, batch->scores, (size_t)batch->count * SL_MAX_MODELS * sizeof(float));
    score_on_ort(set, ~0u, batch);
    for (int i = 0; i < set->count; i++) {
        const sl_model *model = &set->models[i];
        double largest = 0;
        int compared = 0;
        for (int slot = 0; slot < batch->count; slot++) {
            if (!(batch->usable[slot] >> model->feature_set & 1))
                continue;
            double got = ours[slot * SL_MAX_MODELS + i],
                   want = batch->scores[slot * SL_MAX_MODELS + i];
            CHECK(close_to(got, want, 0, ERROR_LIMITS[model->network->architecture]),
                  "%s, alert %d: %.7f, but ONNX Runtime gives %.7f", model->name, slot, got, want);
            largest = fmax(largest, fabs(got - want));
            compared++;
        }
        print_message("%s: largest error %.1e on %d alerts\n", model->name, largest, compared);
        assert_true(compared > batch->count / 2);
    }
    sl_preparer_free(preparer);
    sl_engine_free_batch(engine, batch);
    sl_engine_close(engine);
}

/* `count` of `whole`'s alerts from `first` on, with their scores going to `scores`. */
static sl_batch slice_of(const sl_batch *whole, int first, int count, float *scores)
{
    sl_batch slice = *whole;
    slice.count = count;
    slice.images += (size_t)first * SL_IMAGE_FLOATS;
    slice.features += (size_t)first * SL_FEATURE_FLOATS;
    slice.scores = scores;
    return slice;
}

enum { ALERTS = 300, WORKERS = 2, BATCHES = 1000 };

/* Checks that slices of `whole` get the same bits. Returns whether free memory stayed the same. */
static bool run_mixed_batches(sl_backend *backend, const sl_batch &whole)
{
    sl_device before, after;
    starling_error err;
    CHECK_OK(sl_cuda_backend.describe(0, &before, &err));

    static float scores[WORKERS][ALERTS * SL_MAX_MODELS];
    sl_random random = {3};
    for (int round = 0; round < BATCHES / WORKERS; round++) {
        sl_batch slices[WORKERS];
        int firsts[WORKERS];
        for (int worker = 0; worker < WORKERS; worker++) {
            int count = (int)pow(ALERTS + 1, sl_random_uniform(&random, 0, 1));
            firsts[worker] = (int)(sl_random_bits(&random) % (uint64_t)(ALERTS - count + 1));
            slices[worker] = slice_of(&whole, firsts[worker], count, scores[worker]);
            CHECK_OK(backend->submit(backend, worker, &slices[worker], &err));
        }
        for (int worker = 0; worker < WORKERS; worker++) {
            CHECK_OK(backend->wait(backend, worker, &slices[worker], &err));
            for (int at = 0; at < slices[worker].count * SL_MAX_MODELS; at++)
                CHECK(scores[worker][at] == whole.scores[firsts[worker] * SL_MAX_MODELS + at],
                      "model %d differs in slot %d of %d", at % SL_MAX_MODELS, at / SL_MAX_MODELS,
                      slices[worker].count);
        }
    }
    CHECK_OK(sl_cuda_backend.describe(0, &after, &err));
    return after.free_bytes == before.free_bytes;
}

static void test_mixed_batches_keep_scores_and_memory(void **)
{
    need_gpu();
    sl_model_set set = one_of_each();
    sl_batch whole = random_inputs(ALERTS, 2);
    sl_backend *backend = open_backend(plan_for(&set, ALERTS, WORKERS));
    score(backend, &whole);
    /* A leak shows in every try; another process on the device does not. */
    for (int tries = 1; !run_mixed_batches(backend, whole); tries++)
        CHECK(tries < 5, "the device's free memory keeps changing");
    backend->close(backend);
    free_inputs(&whole);
    sl_models_free(&set);
}

static void test_the_largest_batch_gives_the_same_scores(void **)
{
    need_gpu();
    enum { DISTINCT = 5 };
    sl_model_set set = one_of_each();
    sl_batch few = random_inputs(DISTINCT, 7), many = few;
    score_once(plan_for(&set, DISTINCT, 1), &few);
    size_t slots = many.count = SL_MAX_BATCH_SIZE;
    many.images = (float *)calloc(slots, SL_IMAGE_FLOATS * sizeof(float));
    many.features = (float *)calloc(slots, SL_FEATURE_FLOATS * sizeof(float));
    many.scores = (float *)calloc(slots, SL_MAX_MODELS * sizeof(float));
    CHECK(many.images && many.features && many.scores, "out of memory");
    for (size_t i = 0; i < slots * SL_IMAGE_FLOATS; i++)
        many.images[i] = few.images[i % (DISTINCT * SL_IMAGE_FLOATS)];
    for (size_t i = 0; i < slots * SL_FEATURE_FLOATS; i++)
        many.features[i] = few.features[i % (DISTINCT * SL_FEATURE_FLOATS)];
    score_once(plan_for(&set, many.count, 1), &many);
    for (size_t i = 0; i < slots * SL_MAX_MODELS; i++)
        CHECK(many.scores[i] == few.scores[i % (DISTINCT * SL_MAX_MODELS)],
              "model %zu differs in slot %zu", i % SL_MAX_MODELS, i / SL_MAX_MODELS);
    free(many.images);
    free(many.features);
    free(many.scores);
    free_inputs(&few);
    sl_models_free(&set);
}

static void test_only_its_own_scores_are_written(void **)
{
    need_gpu();
    sl_model_set set = {};
    add_generated(&set, SL_ARCHITECTURE_ACAI, 3);
    sl_batch batch = random_inputs(3, 4);
    for (int at = 0; at < 3 * SL_MAX_MODELS; at++)
        batch.scores[at] = -1;
    sl_backend_plan plan = plan_for(&set, 3, 1);
    plan.tasks = 1 << 1;
    batch.count = 2;
    score_once(plan, &batch);
    for (int at = 0; at < 3 * SL_MAX_MODELS; at++)
        CHECK(at == 1 || at == SL_MAX_MODELS + 1 ? close_to(batch.scores[at], 0.5, 0, 0.5)
                                                 : batch.scores[at] == -1,
              "score %d is %g", at, batch.scores[at]);
    free_inputs(&batch);
    sl_models_free(&set);
}

/* A stamp that is one hot pixel has the largest values that normalising can leave. */
static void test_only_pixels_beyond_one_can_overflow(void **)
{
    need_gpu();
    sl_model_set set = {};
    add_generated(&set, SL_ARCHITECTURE_ACAI, 1);
    add_generated(&set, SL_ARCHITECTURE_BTSBOT1, 1);
    sl_batch batch = random_inputs(2, 6);
    memset(batch.images, 0, SL_IMAGE_FLOATS * sizeof(float));
    for (int stamp = 0; stamp < SL_STAMP_COUNT; stamp++)
        batch.images[stamp * SL_STAMP_FLOATS + 30 * SL_STAMP_STRIDE + 30] = stamp == 1 ? -1 : 1;
    batch.images[SL_IMAGE_FLOATS + 30 * SL_STAMP_STRIDE + 30] = 1e9f;
    score_once(plan_for(&set, 2, 1), &batch);
    for (int i = 0; i < set.count; i++) {
        assert_true(close_to(batch.scores[i], reference_score(&set.models[i], &batch, 0), 0,
                             ERROR_LIMITS[i]));
        assert_true(isnan(batch.scores[SL_MAX_MODELS + i]));
    }
    free_inputs(&batch);
    sl_models_free(&set);
}

static void test_a_margin_beyond_the_device_is_refused(void **)
{
    need_gpu();
    sl_model_set set = {};
    add_generated(&set, SL_ARCHITECTURE_ACAI, 1);
    sl_backend_plan plan = plan_for(&set, 10, 1);
    plan.memory_margin = SIZE_MAX;
    sl_backend *backend;
    starling_error err;
    assert_int_equal(sl_cuda_backend.open(&plan, &backend, &err), STARLING_NO_MEMORY);
    assert_non_null(strstr(err.message, "no batch size would fit"));
    sl_models_free(&set);
}

static void test_everything_fits_in_256_mib(void **)
{
    sl_model_set set = one_of_each();
    add_generated(&set, SL_ARCHITECTURE_ACAI, 4);
    sl_backend_plan plan = plan_for(&set, SL_DEFAULT_BATCH_SIZE, 2);
    plan.tasks |= SL_TASK_FIT;
    size_t needed = sl_cuda_backend.memory_needed(&plan);
    assert_true(needed > sizeof(float) * SL_IMAGE_FLOATS * SL_DEFAULT_BATCH_SIZE * 2);
    assert_true(needed <= 256 * MIB);
    sl_models_free(&set);
}

static void test_the_guard_names_the_largest_batch_that_fits(void **)
{
    sl_model_set set = {};
    add_generated(&set, SL_ARCHITECTURE_BTSBOT1, 1);
    sl_backend_plan plan = plan_for(&set, SL_DEFAULT_BATCH_SIZE, 2);
    plan.memory_margin = 20 * MIB;
    sl_device device = {"Small", 100 * MIB, 200 * MIB};
    starling_error err;
    assert_int_equal(sl_cuda_check_memory(&plan, &device, &err), STARLING_NO_MEMORY);
    char start[128];
    snprintf(start, sizeof start,
             "cuda:0 (Small) has 100 MiB free, but a batch size of 750 needs %zu MiB and a margin "
             "of 20 MiB; a batch size of ",
             sl_cuda_backend.memory_needed(&plan) / MIB);
    CHECK(strncmp(err.message, start, strlen(start)) == 0, "%s", err.message);
    plan.batch_size = (int)strtol(err.message + strlen(start), NULL, 10);
    CHECK_OK(sl_cuda_check_memory(&plan, &device, &err));
    plan.batch_size++;
    assert_int_equal(sl_cuda_check_memory(&plan, &device, &err), STARLING_NO_MEMORY);
    sl_models_free(&set);
}

static void check_not_covered(const sl_model *model, const char *cause)
{
    starling_error why;
    assert_false(sl_cuda_backend.covers(model, &why));
    CHECK(strstr(why.message, cause), "%s", why.message);
}

static void test_other_shapes_are_refused_with_the_cause(void **)
{
    sl_model_set set = {};
    add_generated(&set, SL_ARCHITECTURE_ACAI, 2);
    add_generated(&set, SL_ARCHITECTURE_BTSBOT1, 1);
    for (int i = 0; i < set.count; i++)
        assert_true(sl_cuda_backend.covers(&set.models[i], NULL));
    set.models[0].network->acai.pointwise[2].outputs = 24;
    check_not_covered(&set.models[0], "layer 3 has 24 channels");
    set.models[1].network->head.joint.layers[0].outputs = 5000;
    check_not_covered(&set.models[1], "a layer of 5000");
    static const float huge[32 * SL_STAMP_COUNT * 5 * 5] = {1e6f};
    set.models[2].network->btsbot1.convs[0].weight = huge;
    check_not_covered(&set.models[2], "does not fit a float16");
    strcpy(set.models[3].unmatched, "it has an LSTM");
    check_not_covered(&set.models[3], "it has an LSTM");
    sl_models_free(&set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_acai_matches_the_reference),
        cmocka_unit_test(test_btsbot1_matches_the_reference),
        cmocka_unit_test(test_convnext_matches_the_reference),
        cmocka_unit_test(test_head_takes_its_shape_from_the_network),
        cmocka_unit_test(test_real_alerts_match_onnx_runtime),
        cmocka_unit_test(test_mixed_batches_keep_scores_and_memory),
        cmocka_unit_test(test_the_largest_batch_gives_the_same_scores),
        cmocka_unit_test(test_only_its_own_scores_are_written),
        cmocka_unit_test(test_only_pixels_beyond_one_can_overflow),
        cmocka_unit_test(test_a_margin_beyond_the_device_is_refused),
        cmocka_unit_test(test_everything_fits_in_256_mib),
        cmocka_unit_test(test_the_guard_names_the_largest_batch_that_fits),
        cmocka_unit_test(test_other_shapes_are_refused_with_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
