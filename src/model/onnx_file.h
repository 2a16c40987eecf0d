/* An ONNX file, parsed, and how it is fed. */
#pragma once

#include "model/arena.h"
#include "model/models.h"
#include "onnx.pb-c.h"

/* The metadata entry that marks random weights. */
#define SL_UNTRAINED_KEY "starling.weights"
#define SL_UNTRAINED_VALUE "untrained"

enum { SL_MAX_GRAPH_NODES = 1 << 16 }; /* operators; also the most initializers, and inputs */

typedef struct {
    const Onnx__ModelProto *model;
    const Onnx__GraphProto *graph;
    int64_t opset; /* of the standard operators */
    bool untrained;
    bool incomplete; /* truncated, or a Git LFS pointer */
    sl_model_ports ports;
    sl_arena arena;
} sl_onnx_file;

/* Refuses all but a self-contained network from an image and 25 features to one number. Close
 * `file` whether or not this succeeds. */
starling_status sl_onnx_parse(sl_bytes bytes, sl_onnx_file *file, starling_error *err);
void sl_onnx_close(sl_onnx_file *file);

/* Whether an operator or operator set belongs to the ONNX standard. */
bool sl_onnx_is_standard(const char *domain);
