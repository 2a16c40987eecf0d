/* A start-up check of the GPU's classifier kernels against ONNX Runtime, on made-up alerts. */
#pragma once

#include "backend/backend.h"

enum { SL_SMOKE_ALERTS = 2 };

typedef struct {
    uint32_t model_mask;       /* the models that have expected scores */
    starling_error no_runtime; /* why none has, if ONNX Runtime is missing */
    float expected[SL_SMOKE_ALERTS][SL_MAX_MODELS];
} sl_smoke_test;

/* Needs no device, so it can run while CUDA starts. */
starling_status sl_smoke_prepare(sl_smoke_test *test, const sl_model_set *models,
                                 uint32_t model_mask, starling_error *err);

/* Fails, naming the model, if a score is beyond its architecture's error limit. */
starling_status sl_smoke_run(const sl_smoke_test *test, const sl_model_set *models, sl_backend *gpu,
                             int batch_size, starling_error *err);
