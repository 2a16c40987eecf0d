/* Gives each model, the fit and the forecast a backend, and runs batches on them. */
#pragma once

#include "model/models.h"
#include "record/batch.h"
#include "science/boom_rules.h"

enum {
    SL_DEFAULT_BATCH_SIZE = 750,
    SL_DEFAULT_GPU_MARGIN_MIB = 64,
    SL_MAX_BATCH_SIZE = 16384,
    SL_MAX_THREADS = 1024,
    SL_MAX_DEVICES = 16
};

/* All zeros gives the defaults. Strings are borrowed until sl_engine_open returns. */
typedef struct {
    const char *device; /* "auto" (or NULL), "cpu", "cuda" or "cuda:0,1" */
    sl_model_choice models;
    bool no_classify, no_fit, no_forecast;
    bool models_on_demand; /* missing default models fail only an alert that needs them */
    sl_boom_version boom;
    starling_objective objective;
    starling_edge_stamps edge_stamps;
    int threads;           /* 0: every core */
    int batch_size;        /* 0: SL_DEFAULT_BATCH_SIZE; the CPU uses small batches whatever it is */
    int memory_margin_mib; /* as starling_options.gpu_margin_mib */
    sl_listener listener;  /* hears which device is used and why, and of models left to the CPU */
} sl_engine_options;

typedef struct sl_engine sl_engine;

/* What an open engine settled on; valid until it is closed. */
typedef struct {
    char device[512]; /* such as "cuda:0 (NVIDIA H100 80GB HBM3)" or "cpu (2 threads)" */
    int gpu_count, gpus[SL_MAX_DEVICES];
    size_t gpu_bytes;   /* allocated on each */
    int gpu_margin_mib; /* had to stay free on each */
    int threads, workers, batch_size;
    const sl_model_set *models;    /* empty if it does not classify */
    bool untrained;                /* some model's weights are random */
    bool packs_stamps;             /* a backend decodes stamps; else the host does */
    starling_error missing_models; /* why it has none, with models_on_demand */
    sl_boom_version boom;
    sl_boom_rules rules[SL_SURVEY_OTHER]; /* for each survey's alerts */
    bool fits, forecasts;
    starling_objective objective;
    starling_edge_stamps edge_stamps;
} sl_engine_info;

starling_status sl_engine_open(const sl_engine_options *options, sl_engine **engine,
                               starling_error *err);
void sl_engine_close(sl_engine *engine); /* accepts NULL; its batches are freed first */
const sl_engine_info *sl_engine_about(const sl_engine *engine);

/* From now on it follows these rules for one survey's alerts. Not while a batch is being prepared.
 */
void sl_engine_follow(sl_engine *engine, sl_survey_id survey, const sl_boom_rules *rules);

/* An empty batch with room for info.batch_size alerts; NULL if memory runs out. */
sl_batch *sl_engine_new_batch(const sl_engine *engine);
void sl_engine_free_batch(const sl_engine *engine, sl_batch *batch);

/* Scores and fits the prepared slots and completes their results. Each of the info.workers
 * workers is used by one thread at a time. */
starling_status sl_engine_run(sl_engine *engine, int worker, sl_batch *batch, starling_error *err);

/* Fits and forecasts light curves that come without alerts, on all workers. Touches only each
 * result's fit and forecast. Nothing else may use the engine meanwhile. */
starling_status sl_engine_fit(sl_engine *engine, sl_villar_curve *curves,
                              sl_forecast_curve *forecast_curves, sl_result *results, size_t count,
                              starling_error *err);

/* Scores `count` images, [SL_IMAGE_FLOATS] each, with their features, [SL_FEATURE_SETS]
 * [SL_FEATURE_COUNT] each, on all workers. `scores` is [count][SL_MAX_MODELS], with NaN where an
 * input is not finite. Nothing else may use the engine meanwhile. */
starling_status sl_engine_score(sl_engine *engine, const float *images, const float *features,
                                float *scores, size_t count, starling_error *err);
