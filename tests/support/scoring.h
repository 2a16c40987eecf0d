/* Inputs for classifiers, and their scores from ONNX Runtime and from the plain reference. */
#pragma once

#include "backend/backend.h"

/* A batch with only what a classifier reads: normalised stamps with a source in noise, and
 * features of the sizes that alerts have. All slots are usable. */
sl_batch random_inputs(int count, uint64_t seed);
void free_inputs(sl_batch *batch);

/* Fills batch->scores for the models in `mask`. */
void score_on_ort(const sl_model_set *models, uint32_t mask, sl_batch *batch);

double reference_score(const sl_model *model, const sl_batch *batch, int slot);
