#include "support/scoring.h"

#include "base/random.h"
#include "support/check.h"
#include "support/network_reference.h"

#include <stdlib.h>

static void random_stamp(sl_random *random, float *stamp)
{
    double sky = sl_random_uniform(random, 0, 5), peak = sl_random_uniform(random, -10, 60);
    double x = sl_random_normal(random, 31, 8), y = sl_random_normal(random, 31, 8), squares = 0;
    for (int row = 0; row < SL_STAMP_SIDE; row++)
        for (int column = 0; column < SL_STAMP_SIDE; column++) {
            double source = peak * exp(-(pow(column - x, 2) + pow(row - y, 2)) / 8);
            double value = sl_random_normal(random, sky + source, 1);
            stamp[row * SL_STAMP_STRIDE + column] = (float)value;
            squares += value * value;
        }
    for (int i = 0; i < SL_STAMP_FLOATS; i++)
        stamp[i] /= (float)sqrt(squares);
}

sl_batch random_inputs(int count, uint64_t seed)
{
    size_t slots = (size_t)count, feature_count = slots * SL_FEATURE_SETS * SL_FEATURE_COUNT;
    sl_batch batch = {.count = count, .capacity = count};
    batch.images = calloc(slots * SL_IMAGE_FLOATS, sizeof(float));
    batch.features = calloc(feature_count, sizeof(float));
    batch.scores = calloc(slots * SL_MAX_MODELS, sizeof(float));
    batch.usable = calloc(slots, 1);
    CHECK(batch.images && batch.features && batch.scores && batch.usable, "out of memory");
    sl_random random = {seed};
    for (size_t i = 0; i < slots * SL_STAMP_COUNT; i++)
        random_stamp(&random, batch.images + i * SL_STAMP_FLOATS);
    for (size_t i = 0; i < feature_count; i++)
        batch.features[i] = sl_random_bits(&random) % 16 == 0
                                ? -999
                                : (float)pow(10, sl_random_uniform(&random, -1, 3));
    for (size_t slot = 0; slot < slots; slot++)
        batch.usable[slot] = (1 << SL_FEATURE_SETS) - 1;
    return batch;
}

void free_inputs(sl_batch *batch)
{
    free(batch->images);
    free(batch->features);
    free(batch->scores);
    free(batch->usable);
}

void score_on_ort(const sl_model_set *models, uint32_t mask, sl_batch *batch)
{
    sl_backend_plan plan = {
        .models = models, .tasks = mask, .batch_size = batch->count, .workers = 1};
    sl_backend *backend;
    starling_error err;
    CHECK_OK(sl_ort_backend.open(&plan, &backend, &err));
    CHECK_OK(backend->submit(backend, 0, batch, &err));
    backend->close(backend);
}

double reference_score(const sl_model *model, const sl_batch *batch, int slot)
{
    const sl_network *network = model->network;
    CHECK(network, "%s: %s", model->name, model->unmatched);
    const float *image = batch->images + (size_t)slot * SL_IMAGE_FLOATS;
    const float *features =
        batch->features + ((size_t)slot * SL_FEATURE_SETS + model->feature_set) * SL_FEATURE_COUNT;
    float *embedding = calloc((size_t)network->embedding_size, sizeof(float)), logit;
    CHECK(embedding && sl_network_embed_ref(network, image, embedding) &&
              sl_network_logit_ref(network, embedding, features, &logit),
          "out of memory");
    free(embedding);
    return 1 / (1 + exp(-(double)logit));
}
