/* Something that works on whole batches: a GPU, ONNX Runtime or the CPU. */
#pragma once

#include "model/models.h"
#include "record/batch.h"

enum { SL_FEATURE_FLOATS = SL_FEATURE_SETS * SL_FEATURE_COUNT }; /* of one alert */

/* A bit for each task. Model `i` of the set is bit `i`. */
typedef uint32_t sl_tasks;
enum {
    SL_MODEL_TASKS = (1 << SL_MAX_MODELS) - 1,
    SL_TASK_STAMPS = 1 << SL_MAX_MODELS, /* decodes the batch's packed stamps for its own models */
    SL_TASK_FIT = 2 << SL_MAX_MODELS,
    SL_TASK_FORECAST = 4 << SL_MAX_MODELS
};

/* The share of the engine's work that one backend is given. */
typedef struct {
    const sl_model_set *models; /* outlives the backend */
    sl_tasks tasks;
    starling_objective objective;
    starling_edge_stamps edge_stamps;
    int batch_size;
    int workers;          /* threads that may each have a batch submitted */
    int device;           /* its ordinal */
    size_t memory_margin; /* bytes that must stay free on the device */
} sl_backend_plan;

typedef struct sl_backend sl_backend;

/* The first member of each backend's own state. */
struct sl_backend {
    /* Starts on the batch. Once `wait` returns, batch->scores holds this backend's columns, and
     * results[slot].fit is set, for every slot. A task is left out if the batch lacks its array.
     * Each `worker` is used by one thread at a time. If this fails, nothing is left running and
     * there is nothing to wait for. */
    starling_status (*submit)(sl_backend *self, int worker, sl_batch *batch, starling_error *err);
    /* NULL if `submit` does it all. */
    starling_status (*wait)(sl_backend *self, int worker, sl_batch *batch, starling_error *err);
    void (*close)(sl_backend *self);
};

typedef struct {
    char name[256];
    size_t free_bytes, total_bytes;
} sl_device;

typedef struct {
    const char *name; /* in messages; for one with devices, also in the device option */
    sl_tasks tasks;   /* that it can take */
    /* Whether it runs this model; if not, `why` says so. Needs no device. NULL: it runs all. */
    bool (*covers)(const sl_model *model, starling_error *why);
    /* STARLING_UNAVAILABLE if its library is not installed. STARLING_NO_MEMORY, before it
     * allocates, if the device has too little free. */
    starling_status (*open)(const sl_backend_plan *plan, sl_backend **backend, starling_error *err);

    /* The rest is NULL for a backend that runs on the host. */

    /* At least 1, or STARLING_UNAVAILABLE with the cause. */
    starling_status (*count_devices)(int *count, starling_error *err);
    /* Starts the device if need be. STARLING_UNAVAILABLE for one that cannot run the kernels. */
    starling_status (*describe)(int device, sl_device *about, starling_error *err);
    /* Device bytes that `open` allocates for this plan. Needs no device. */
    size_t (*memory_needed)(const sl_backend_plan *plan);
    /* Host memory that every device can copy from directly; NULL on failure. `device` is one in
     * use, and the same in both calls: a new thread would otherwise start device 0. */
    void *(*host_alloc)(int device, size_t bytes);
    void (*host_free)(int device, void *memory);
} sl_backend_kind;

extern const sl_backend_kind sl_cuda_backend, sl_ort_backend, sl_cpu_backend;

/* Each task goes to the first that takes it. Those with devices come first. */
enum { SL_BACKEND_KINDS = 3 };
extern const sl_backend_kind *const sl_backend_kinds[SL_BACKEND_KINDS];
