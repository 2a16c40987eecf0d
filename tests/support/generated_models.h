/* Model sets of generated networks, for the GPU's tests and benchmark. */
#pragma once

#include "backend/backend.h"

/* Appends `count` networks, each with weights of its own; returns their bits for a plan's mask. */
uint32_t add_generated(sl_model_set *set, sl_architecture architecture, int count);
