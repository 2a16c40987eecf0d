/* The model files that BOOM has released. */
#pragma once

#include "model/network.h"

typedef struct {
    const char *score; /* the name of its score */
    const char *file;
    const char *channels_first_file; /* another form of the same network, or NULL */
    sl_architecture architecture;
    const char *commit; /* of boom-astro/boom */
    size_t bytes;
    const char *sha256;
} sl_released_model;

/* The five ACAI models come first, in model order. */
enum { SL_RELEASED_BTSBOT1 = SL_MODEL_BTSBOT, SL_RELEASED_BTSBOT2, SL_RELEASED_COUNT };

extern const sl_released_model sl_released_models[SL_RELEASED_COUNT];
