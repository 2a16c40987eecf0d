/* The classifiers that one engine runs. */
#pragma once

#include "model/network.h"

enum { SL_MAX_MODEL_BYTES = 512 << 20, SL_PORT_NAME_SIZE = 256, SL_SHA256_HEX_SIZE = 65 };

/* How a model's graph is fed and read. */
typedef struct {
    char image[SL_PORT_NAME_SIZE], features[SL_PORT_NAME_SIZE], output[SL_PORT_NAME_SIZE];
    bool channels_last; /* the image is [row][column][channel] */
    bool logit;         /* the score is the sigmoid of the output */
} sl_model_ports;

typedef struct {
    char name[SL_NAME_SIZE];         /* of its score, such as "acai_h" */
    char *path;                      /* NULL for a generated network */
    char sha256[SL_SHA256_HEX_SIZE]; /* of the file, in hex */
    sl_buffer file;                  /* the ONNX bytes */
    sl_model_ports ports;
    sl_feature_set feature_set;
    bool untrained;      /* the file says that its weights are random */
    bool incomplete;     /* it failed to parse as a truncated file or a Git LFS pointer does */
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

/* Fills in sha256, ports, untrained, network and unmatched from `model->file`. */
starling_status sl_model_parse(sl_model *model, starling_error *err);
void sl_model_free(sl_model *model);

/* Appends `chosen`, else STARLING_MODELS, else starling/models in the user's cache folder. */
starling_status sl_models_folder(const char *chosen, sl_buffer *folder, starling_error *err);

bool sl_is_lfs_pointer(sl_bytes bytes);
bool sl_sha256_hex(sl_bytes bytes, char hex[SL_SHA256_HEX_SIZE]); /* false: out of memory */
