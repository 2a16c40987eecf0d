/* Something that scores or fits whole batches: a GPU, ONNX Runtime or the CPU's fit. */
#pragma once

#include "model/models.h"
#include "record/batch.h"

enum { SL_FEATURE_FLOATS = SL_FEATURE_SETS * SL_FEATURE_COUNT }; /* of one alert */

/* The share of the engine's work that one backend is given. */
typedef struct {
    const sl_model_set *models; /* outlives the backend */
    uint32_t model_mask;        /* a bit for each of those that it runs */
    bool fit;
    starling_objective objective;
    int batch_size;
    int workers;          /* threads that may each have a batch submitted */
    int device;           /* CUDA ordinal */
    size_t memory_margin; /* bytes that must stay free on the device */
} sl_backend_plan;

typedef struct sl_backend sl_backend;

/* The first member of each backend's own state. */
struct sl_backend {
    /* Starts on the batch. Once `wait` returns, batch->scores holds this backend's columns, and
     * results[slot].fit is set, for every slot. Each `worker` is used by one thread at a time.
     * If this fails, nothing is left running and there is nothing to wait for. */
    starling_status (*submit)(sl_backend *self, int worker, sl_batch *batch, starling_error *err);
    /* NULL if `submit` does it all. */
    starling_status (*wait)(sl_backend *self, int worker, sl_batch *batch, starling_error *err);
    void (*close)(sl_backend *self);
};

starling_status sl_cpu_fit_open(const sl_backend_plan *plan, sl_backend **backend,
                                starling_error *err);

/* STARLING_UNAVAILABLE if the library is not installed. */
starling_status sl_ort_open(const sl_backend_plan *plan, sl_backend **backend, starling_error *err);

/* Fails with STARLING_NO_MEMORY, before it allocates, if the device has too little free. */
starling_status sl_cuda_open(const sl_backend_plan *plan, sl_backend **backend,
                             starling_error *err);

/* At least 1, or STARLING_UNAVAILABLE with the cause: no driver, no device, built without CUDA. */
starling_status sl_cuda_device_count(int *count, starling_error *err);

typedef struct {
    char name[256];
    size_t free_bytes, total_bytes;
} sl_cuda_device;

/* Creates the device's context if need be. STARLING_UNAVAILABLE for one older than sm_80, or one
 * that cannot load the kernels, as a new GPU cannot under a driver older than our PTX. */
starling_status sl_cuda_describe(int device, sl_cuda_device *about, starling_error *err);

/* Whether our kernels run this model; if not, `why` says so. Needs no device. */
bool sl_cuda_covers(const sl_model *model, starling_error *why);

/* Device bytes that sl_cuda_open allocates for this plan. Needs no device. */
size_t sl_cuda_memory_needed(const sl_backend_plan *plan);

/* Host memory that every device can copy from directly; NULL on failure. `device` is one in use,
 * and the same in both calls: a new thread would otherwise start a context on device 0. */
void *sl_cuda_pinned_alloc(int device, size_t bytes);
void sl_cuda_pinned_free(int device, void *memory);
