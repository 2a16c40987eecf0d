#include "engine/smoke.h"

#include "base/random.h"
#include "engine/state.h"

#include <string.h>

/* A faint transient on a galaxy, which no network is sure about; see sl_feature_names. */
static const float FEATURES[SL_FEATURE_SETS][SL_FEATURE_COUNT] = {
    [SL_FEATURES_ACAI] = {0.9f, 20.3f, 150,  20, 18.8f, 0.1f, 2,  2.2f, 0.1f,  3,     0.3f, 0.3f, 1,
                          0.5f, 9,     0.5f, 14, 6,     400,  12, 6,    0.01f, 1e-5f, 1,    70},
    [SL_FEATURES_BTSBOT] = {0.3f, 1, 0.5f, 9,     2.2f, 18.8f, 0.1f, 2, 150,  20, 20.3f, 6,    6,
                            9,    1, 8,    18.7f, 0.9f, 400,   394,  3, 0.3f, 12, 0.1f,  19.6f},
};

/* A point source in noise, with unit norm. */
static void draw_stamp(sl_random *random, float *stamp)
{
    double peak = sl_random_uniform(random, 3, 30), squares = 0;
    memset(stamp, 0, SL_STAMP_FLOATS * sizeof *stamp);
    for (int row = 0; row < SL_STAMP_SIDE; row++) {
        for (int column = 0; column < SL_STAMP_SIDE; column++) {
            double radius = hypot(row - 31, column - 31);
            double pixel = sl_random_uniform(random, 0, 4) + peak * exp(-radius * radius / 4);
            stamp[row * SL_STAMP_STRIDE + column] = (float)pixel;
            squares += pixel * pixel;
        }
    }
    for (int i = 0; i < SL_STAMP_FLOATS; i++)
        stamp[i] /= (float)sqrt(squares);
}

static starling_status score_made_up_alerts(sl_backend *backend, int count,
                                            float scores[][SL_MAX_MODELS], starling_error *err)
{
    sl_batch *batch = sl_batch_new(count, true, NULL);
    if (!batch)
        return sl_out_of_memory(err);
    sl_random random = {1};
    batch->count = count;
    for (int slot = 0; slot < count; slot++) {
        for (int stamp = 0; stamp < SL_STAMP_COUNT; stamp++)
            draw_stamp(&random, batch->images + slot * SL_IMAGE_FLOATS + stamp * SL_STAMP_FLOATS);
        memcpy(batch->features + slot * SL_FEATURE_FLOATS, FEATURES, sizeof FEATURES);
        batch->usable[slot] = (1u << SL_FEATURE_SETS) - 1;
    }
    starling_status status = backend->submit(backend, 0, batch, err);
    if (status == STARLING_OK && backend->wait)
        status = backend->wait(backend, 0, batch, err);
    memcpy(scores, batch->scores, (size_t)count * sizeof scores[0]);
    sl_batch_free(batch, NULL);
    return status;
}

starling_status sl_smoke_prepare(sl_smoke_test *test, const sl_model_set *models,
                                 uint32_t model_mask, starling_error *err)
{
    *test = (sl_smoke_test){0};
    if (!model_mask)
        return STARLING_OK;
    sl_backend_plan plan = {models, model_mask, .batch_size = SL_SMOKE_ALERTS, .workers = 1};
    sl_backend *runtime;
    starling_status status = sl_ort_backend.open(&plan, &runtime, &test->no_runtime);
    if (status != STARLING_OK)
        return status == STARLING_UNAVAILABLE ? STARLING_OK : sl_pass_on(err, &test->no_runtime);
    test->model_mask = model_mask;
    status = score_made_up_alerts(runtime, SL_SMOKE_ALERTS, test->expected, err);
    runtime->close(runtime);
    return status;
}

static double score_limit(sl_architecture architecture, double expected)
{
    switch (architecture) {
    case SL_ARCHITECTURE_ACAI:
        return 1e-4;
    case SL_ARCHITECTURE_BTSBOT1:
        return 1e-3;
    case SL_ARCHITECTURE_CONVNEXT:
        break;
    }
    /* 0.03 in the logit, and the rounding of a score near 0 or 1. */
    return 0.03 * expected * (1 - expected) + 1e-6;
}

starling_status sl_smoke_run(const sl_smoke_test *test, const sl_model_set *models, sl_backend *gpu,
                             int batch_size, starling_error *err)
{
    if (!test->model_mask)
        return STARLING_OK;
    int count = SL_MIN(SL_SMOKE_ALERTS, batch_size);
    float scores[SL_SMOKE_ALERTS][SL_MAX_MODELS];
    SL_TRY(score_made_up_alerts(gpu, count, scores, err));
    for (int i = 0; i < models->count; i++) {
        const sl_model *model = &models->models[i];
        for (int slot = 0; test->model_mask >> i & 1 && slot < count; slot++) {
            double got = scores[slot][i], expected = test->expected[slot][i];
            if (!(fabs(got - expected) <= score_limit(model->network->architecture, expected)))
                return sl_fail(
                    err, STARLING_DEVICE_FAULT,
                    "%s is refused: on a test alert the GPU's kernels give %.7f and ONNX "
                    "Runtime %.7f, which is beyond the error limit; the CPU can run it",
                    model->name, got, expected);
        }
    }
    return STARLING_OK;
}
