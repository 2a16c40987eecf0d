/* Fits and scores for whole arrays, shared out among the engine's workers. */
#include "engine/state.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef struct array_worker array_worker;

typedef struct {
    sl_engine *engine;
    size_t count;
    starling_status (*run_slice)(array_worker *worker, size_t first, int count);
    sl_villar_curve *curves;
    sl_forecast_curve *forecast_curves;
    sl_result *results;
    const float *images, *features;
    float *scores;
    atomic_size_t next; /* the first item that no worker has taken */
} array_job;

struct array_worker {
    array_job *job;
    int number;
    pthread_t thread;
    sl_batch *batch; /* made when first needed */
    starling_error err;
};

static void *take_slices(void *argument)
{
    array_worker *worker = argument;
    array_job *job = worker->job;
    size_t slice = (size_t)job->engine->info.batch_size, first;
    while ((first = atomic_fetch_add(&job->next, slice)) < job->count)
        if (job->run_slice(worker, first, (int)SL_MIN(slice, job->count - first)) != STARLING_OK)
            job->next = job->count;
    sl_engine_free_batch(job->engine, worker->batch);
    return NULL;
}

static starling_status run_job(array_job *job, starling_error *err)
{
    const sl_engine_info *info = &job->engine->info;
    int wanted = 1;
    while (wanted < info->workers && (size_t)wanted * (size_t)info->batch_size < job->count)
        wanted++;
    array_worker *workers = calloc((size_t)wanted, sizeof *workers);
    if (!workers)
        return sl_out_of_memory(err);
    workers[0].job = job; /* the caller */
    int running = 1;
    for (; running < wanted; running++) {
        workers[running] = (array_worker){.job = job, .number = running};
        if (pthread_create(&workers[running].thread, NULL, take_slices, &workers[running]) != 0)
            break;
    }
    take_slices(&workers[0]);

    starling_status status = STARLING_OK;
    for (int i = 0; i < running; i++) {
        if (i > 0)
            pthread_join(workers[i].thread, NULL);
        if (workers[i].err.status != STARLING_OK)
            status = sl_pass_on(err, &workers[i].err);
    }
    free(workers);
    return status;
}

static starling_status fit_slice(array_worker *worker, size_t first, int count)
{
    const array_job *job = worker->job;
    sl_batch view = {.count = count,
                     .capacity = count,
                     .results = job->results + first,
                     .curves = job->curves + first,
                     .forecast_curves = job->forecast_curves + first};
    return sl_engine_compute(job->engine, worker->number, &view, &worker->err);
}

starling_status sl_engine_fit(sl_engine *engine, sl_villar_curve *curves,
                              sl_forecast_curve *forecast_curves, sl_result *results, size_t count,
                              starling_error *err)
{
    if (!engine->info.fits)
        return sl_fail(err, STARLING_BAD_ARGUMENT, "this engine was opened without the fit");
    array_job job = {engine, count, fit_slice, curves, forecast_curves, results};
    return run_job(&job, err);
}

/* Copies values that are all finite; else leaves zeros. */
static bool copy_finite(float *to, const float *from, size_t count)
{
    bool finite = true;
    for (size_t i = 0; i < count; i++)
        finite &= isfinite(from[i]) != 0;
    if (finite)
        memcpy(to, from, count * sizeof *to);
    else
        memset(to, 0, count * sizeof *to);
    return finite;
}

static starling_status score_slice(array_worker *worker, size_t first, int count)
{
    const array_job *job = worker->job;
    if (!worker->batch && !(worker->batch = sl_engine_new_batch(job->engine)))
        return sl_out_of_memory(&worker->err);
    sl_batch *batch = worker->batch;
    batch->count = count;
    for (size_t slot = 0; slot < (size_t)count; slot++) {
        bool has_image =
            copy_finite(batch->images + slot * SL_IMAGE_FLOATS,
                        job->images + (first + slot) * SL_IMAGE_FLOATS, SL_IMAGE_FLOATS);
        batch->usable[slot] = 0;
        for (size_t set = 0; set < SL_FEATURE_SETS; set++) {
            size_t at = slot * SL_FEATURE_FLOATS + set * SL_FEATURE_COUNT;
            const float *features = job->features + first * SL_FEATURE_FLOATS + at;
            if (copy_finite(batch->features + at, features, SL_FEATURE_COUNT) && has_image)
                batch->usable[slot] |= 1u << set;
        }
        batch->results[slot].reasons = (sl_reasons){0};
        for (int model = 0; model < SL_MAX_MODELS; model++)
            batch->results[slot].scores[model] = NAN;
    }
    SL_TRY(sl_engine_run(job->engine, worker->number, batch, &worker->err));
    for (size_t slot = 0; slot < (size_t)count; slot++)
        memcpy(job->scores + (first + slot) * SL_MAX_MODELS, batch->results[slot].scores,
               sizeof batch->results[slot].scores);
    return STARLING_OK;
}

starling_status sl_engine_score(sl_engine *engine, const float *images, const float *features,
                                float *scores, size_t count, starling_error *err)
{
    if (engine->models.count == 0)
        return sl_fail(err, STARLING_BAD_ARGUMENT, "this engine was opened without classifiers");
    array_job job = {engine, count, score_slice, .images = images, .features = features};
    job.scores = scores;
    return run_job(&job, err);
}
