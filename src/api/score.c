/* Scores of the caller's own stamps and features. */
#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "api/handles.h"
#include "codec/stamp.h"
#include "survey/ztf/features.h"

static_assert(STARLING_STAMP_SIDE - SL_STAMP_SIDE == 0 &&
                  STARLING_FEATURE_COUNT - SL_FEATURE_COUNT == 0 &&
                  STARLING_FEATURES_BTSBOT - SL_FEATURES_BTSBOT == 0,
              "the public constants are the engine's");

enum { STAMP_PIXELS = SL_STAMP_SIDE * SL_STAMP_SIDE };

const char *starling_feature_name(starling_feature_set set, size_t index)
{
    return (unsigned)set < SL_FEATURE_SETS && index < SL_FEATURE_COUNT
               ? sl_feature_names[set][index]
               : NULL;
}

typedef struct {
    const float *stamps, *features[SL_FEATURE_SETS];
    size_t count;
} given_arrays;

/* As many alerts as the workers take at once, in the engine's layout. */
typedef struct {
    size_t capacity;
    float (*images)[SL_STAMP_COUNT][SL_STAMP_FLOATS];
    float (*features)[SL_FEATURE_SETS][SL_FEATURE_COUNT];
    float (*scores)[SL_MAX_MODELS];
} chunk;

/* The engine passes over an alert whose features are NaN. */
static void fill_slot(chunk *work, size_t slot, const given_arrays *given, size_t alert)
{
    bool usable = true;
    sl_stamp stamp;
    stamp.rows = stamp.columns = SL_STAMP_SIDE;
    for (size_t i = 0; i < SL_STAMP_COUNT; i++) {
        memcpy(stamp.pixels, given->stamps + (alert * SL_STAMP_COUNT + i) * STAMP_PIXELS,
               sizeof stamp.pixels);
        usable &= sl_stamp_to_plane(&stamp, STARLING_EDGE_CORNER, work->images[slot][i]);
    }
    for (int set = 0; set < SL_FEATURE_SETS; set++)
        for (size_t i = 0; i < SL_FEATURE_COUNT; i++)
            work->features[slot][set][i] = usable && given->features[set]
                                               ? given->features[set][alert * SL_FEATURE_COUNT + i]
                                               : NAN;
}

static starling_status score_chunks(starling_engine *engine, chunk *work, const given_arrays *given,
                                    float *scores, starling_error *err)
{
    size_t models = starling_engine_model_count(engine);
    for (size_t first = 0; first < given->count; first += work->capacity) {
        size_t count = SL_MIN(work->capacity, given->count - first);
        SL_TRY(sl_check_cancelled(engine, err));
        for (size_t slot = 0; slot < count; slot++)
            fill_slot(work, slot, given, first + slot);
        SL_TRY(sl_engine_score(engine->engine, (const float *)work->images,
                               (const float *)work->features, (float *)work->scores, count, err));
        for (size_t slot = 0; slot < count; slot++)
            memcpy(scores + (first + slot) * models, work->scores[slot], models * sizeof(float));
    }
    return STARLING_OK;
}

starling_status starling_score(starling_engine *engine, const float *stamps,
                               const float *acai_features, const float *btsbot_features,
                               size_t count, float *scores, starling_error *err)
{
    SL_NEED(engine);
    engine->cancelled = false;
    if (starling_engine_model_count(engine) == 0)
        return sl_fail(err, STARLING_BAD_ARGUMENT, "this engine was opened without classifiers");
    if (count == 0)
        return STARLING_OK;
    SL_NEED(stamps && scores && (acai_features || btsbot_features));

    size_t capacity = SL_MIN(count, (size_t)engine->info->workers * engine->info->batch_size);
    chunk work = {capacity, calloc(capacity, sizeof *work.images),
                  calloc(capacity, sizeof *work.features), calloc(capacity, sizeof *work.scores)};
    given_arrays given = {stamps, {acai_features, btsbot_features}, count};
    starling_status status = work.images && work.features && work.scores
                                 ? score_chunks(engine, &work, &given, scores, err)
                                 : sl_out_of_memory(err);
    free(work.images);
    free(work.features);
    free(work.scores);
    return status;
}
