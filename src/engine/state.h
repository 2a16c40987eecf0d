/* What the engine's own files share. */
#pragma once

#include "backend/backend.h"
#include "engine/engine.h"

/* One copies while the other computes. */
enum { SL_WORKERS_PER_DEVICE = 2 };

/* The tasks of one kind of backend. It is open once on each device, or once if it runs on the host.
 */
typedef struct {
    sl_tasks tasks;
    sl_backend *opened[SL_MAX_DEVICES];
} sl_share;

struct sl_engine {
    sl_engine_info info;
    sl_model_set models;
    const sl_backend_kind *device_kind; /* NULL on the CPU */
    sl_share shares[SL_BACKEND_KINDS];  /* in the order of sl_backend_kinds */
};

/* Runs every backend on the batch, which may be one that is only fitted. */
starling_status sl_engine_compute(sl_engine *engine, int worker, sl_batch *batch,
                                  starling_error *err);

/* NULL if memory runs out. The devices of `reader`, which may be NULL, read its memory directly. */
sl_batch *sl_batch_new(int capacity, bool with_images, const sl_engine *reader);
void sl_batch_free(sl_batch *batch, const sl_engine *reader);
