/* What the engine's own files share. */
#pragma once

#include "backend/backend.h"
#include "engine/engine.h"

/* One copies while the other computes. */
enum { SL_WORKERS_PER_GPU = 2 };

struct sl_engine {
    sl_engine_info info;
    sl_model_set models;
    sl_backend *gpus[SL_MAX_DEVICES];
    sl_backend *runtime; /* ONNX Runtime, for the models that no GPU runs; or NULL */
    sl_backend *cpu_fit; /* NULL if a GPU fits, or nothing does */
};

/* Runs every backend on the batch, which may be one that is only fitted. */
starling_status sl_engine_compute(sl_engine *engine, int worker, sl_batch *batch,
                                  starling_error *err);

enum { SL_NO_GPU = -1 };

/* NULL if memory runs out. `gpu` is the device that pins the memory, the same in both calls. */
sl_batch *sl_batch_new(int capacity, bool with_images, int gpu);
void sl_batch_free(sl_batch *batch, int gpu);
