#include "backend/cpu/forecast_cpu.h"

#include "fit/forecast/inputs.h"
#include "fit/forecast/report.h"

#include <string.h>

enum { STRIP = 32 }; /* units summed at once: as many as the vector registers hold */

_Static_assert(SL_FORECAST_WIDTH % STRIP == 0 && SL_FORECAST_OUTPUTS % STRIP == 0, "whole strips");

/* A layer's inputs that are not zero, which after a ReLU is a small share. */
typedef struct {
    int count;
    int places[SL_MAX(SL_FORECAST_INPUTS, SL_FORECAST_WIDTH)];
    float values[SL_MAX(SL_FORECAST_INPUTS, SL_FORECAST_WIDTH)];
} sparse_values;

static void keep_positive(const float *sums, sparse_values *kept)
{
    int count = 0;
    for (int unit = 0; unit < SL_FORECAST_WIDTH; unit++) {
        kept->places[count] = unit;
        kept->values[count] = sums[unit];
        count += sums[unit] > 0;
    }
    kept->count = count;
}

static void apply_layer(const void *layer, size_t inputs, size_t units, const sparse_values *from,
                        float *sums)
{
    for (size_t first = 0; first < units; first += STRIP) {
        const float *weights = (const float *)layer + first;
        float strip[STRIP];
        memcpy(strip, weights + inputs * units, sizeof strip);
        for (int i = 0; i < from->count; i++) {
            const float *row = weights + (size_t)from->places[i] * units;
            FORECAST_UNROLL
            for (int unit = 0; unit < STRIP; unit++)
                strip[unit] += from->values[i] * row[unit];
        }
        memcpy(sums + first, strip, sizeof strip);
    }
}

static void add_member(const sl_forecast_member *member, const sparse_values *inputs,
                       float *outputs)
{
    float sums[SL_FORECAST_WIDTH];
    sparse_values hidden;
    apply_layer(member->first, SL_FORECAST_INPUTS, SL_FORECAST_WIDTH, inputs, sums);
    keep_positive(sums, &hidden);
    for (int layer = 0; layer < SL_FORECAST_INNER_LAYERS; layer++) {
        apply_layer(member->inner[layer], SL_FORECAST_WIDTH, SL_FORECAST_WIDTH, &hidden, sums);
        keep_positive(sums, &hidden);
    }
    apply_layer(member->last, SL_FORECAST_WIDTH, SL_FORECAST_OUTPUTS, &hidden, sums);
    for (int output = 0; output < SL_FORECAST_OUTPUTS; output++)
        outputs[output] += sums[output] / SL_FORECAST_MEMBERS;
}

void sl_forecast_on_cpu(const sl_forecast_weights *weights, const sl_forecast_curve *curve,
                        sl_forecast *forecast)
{
    if (curve->count == 0) {
        *forecast = (sl_forecast){0};
        return;
    }
    forecast_process process;
    sparse_values inputs = {.count = SL_FORECAST_INPUTS};
    forecast_inputs(&process, curve, inputs.values);
    float outputs[SL_FORECAST_OUTPUTS] = {0}, r_now = inputs.values[SL_FORECAST_INPUT_R_NOW];
    for (int i = 0; i < SL_FORECAST_INPUTS; i++) {
        inputs.places[i] = i;
        inputs.values[i] = forecast_standardise(weights, i, inputs.values[i]);
    }
    for (int member = 0; member < SL_FORECAST_MEMBERS; member++)
        add_member(&weights->members[member], &inputs, outputs);
    forecast_report(curve, outputs, r_now, forecast);
}
