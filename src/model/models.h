/* The classifiers that one engine runs. */
#pragma once

#include "model/network.h"

typedef struct {
    char name[SL_NAME_SIZE]; /* of its score, such as "acai_h" */
    char *path;              /* NULL for a generated network */
    char sha256[65];         /* of the file, in hex */
    sl_buffer file;          /* the ONNX bytes */
    sl_feature_set feature_set;
    bool untrained;      /* the file says that its weights are random */
    sl_network *network; /* NULL if the graph is none of our architectures */
    char unmatched[256]; /* why `network` is NULL */
} sl_model;

typedef struct {
    int count;
    sl_model models[SL_MAX_MODELS]; /* the SL_STANDARD_MODELS first */
} sl_model_set;

typedef struct {
    const char *folder; /* NULL: STARLING_MODELS, else the user's cache folder */
    starling_btsbot btsbot;
    const char *const *extra; /* "NAME=FILE" for each of the user's own networks */
    int extra_count;
} sl_model_choice;

/* On failure nothing is left to free. */
starling_status sl_models_load(const sl_model_choice *choice, sl_model_set *set,
                               starling_error *err);
void sl_models_free(sl_model_set *set);
