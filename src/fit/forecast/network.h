/* The forecast's networks and their weights, which training/ makes. */
#pragma once

#include "record/forecast.h"

enum {
    SL_FORECAST_INPUTS = 144,
    SL_FORECAST_INPUT_R_NOW = 4, /* r at the latest detection, less the brightest point */
    SL_FORECAST_WIDTH = 128,
    SL_FORECAST_INNER_LAYERS = 2,
    SL_FORECAST_OUTPUTS = 32, /* the last 13 are padding */
    SL_FORECAST_MEMBERS = 4
};

#define SL_FORECAST_CLIP 6.0f /* of a standardised input */

/* A layer has a row for each input, then a row of biases. All but the last end in a ReLU. */
typedef struct {
    float first[SL_FORECAST_INPUTS + 1][SL_FORECAST_WIDTH];
    float inner[SL_FORECAST_INNER_LAYERS][SL_FORECAST_WIDTH + 1][SL_FORECAST_WIDTH];
    float last[SL_FORECAST_WIDTH + 1][SL_FORECAST_OUTPUTS];
} sl_forecast_member;

/* The layout of weights.bin, which is little-endian. */
typedef struct {
    float mean[SL_FORECAST_INPUTS], scale[SL_FORECAST_INPUTS]; /* (input - mean) * scale */
    sl_forecast_member members[SL_FORECAST_MEMBERS];
} sl_forecast_weights;

extern const sl_forecast_weights sl_forecast_trained;
