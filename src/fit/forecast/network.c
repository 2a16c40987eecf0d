#include "fit/forecast/network.h"

#include "fit/forecast/version.h"

#include <math.h>

/* The assembler finds the file on the include path. New weights come with a new version.h, which
 * is what makes the build compile this again. */
__asm__(".pushsection .rodata\n"
        ".balign 64\n"
        ".globl sl_forecast_trained\n"
        ".hidden sl_forecast_trained\n"
        "sl_forecast_trained: .incbin \"fit/forecast/weights.bin\"\n"
        ".popsection");

/* Each quantity has three outputs: a lower width, its median and an upper width. */
enum { PEAK_TIME = 0, PEAK_MAG = 3, MAG_3D = 6, MAG_7D = 9, BRIGHT = 12, TYPES = 13 };

static const double PEAK_TIME_SCALE = 10; /* days; the output is asinh(time / this) */

static float softplus(float x) { return fmaxf(x, 0) + log1pf(expf(-fabsf(x))); }

static void find_quantiles(const float *outputs, float origin, float quantiles[SL_QUANTILES])
{
    quantiles[SL_P50] = origin + outputs[SL_P50];
    quantiles[SL_P16] = quantiles[SL_P50] - softplus(outputs[SL_P16]);
    quantiles[SL_P84] = quantiles[SL_P50] + softplus(outputs[SL_P84]);
}

static void find_chances(const float *logits, float chances[SL_FORECAST_TYPES])
{
    float largest = logits[0];
    for (int type = 1; type < SL_FORECAST_TYPES; type++)
        largest = fmaxf(largest, logits[type]);
    float sum = 0;
    for (int type = 0; type < SL_FORECAST_TYPES; type++) {
        chances[type] = expf(logits[type] - largest);
        sum += chances[type];
    }
    for (int type = 0; type < SL_FORECAST_TYPES; type++)
        chances[type] /= sum;
}

void sl_forecast_report(const sl_forecast_curve *curve, const sl_forecast_answer *answer,
                        sl_forecast *forecast)
{
    const float *outputs = answer->outputs;
    *forecast = (sl_forecast){.present = true,
                              .from_jd = curve->last_jd,
                              .first_jd = curve->first_jd,
                              .n_detections = curve->n_detections,
                              .p_bright = 1 / (1 + expf(-outputs[BRIGHT])),
                              .version = SL_FORECAST_VERSION};
    float times[SL_QUANTILES];
    find_quantiles(outputs + PEAK_TIME, 0, times);
    for (int q = 0; q < SL_QUANTILES; q++)
        forecast->peak_jd[q] =
            curve->first_jd + fmax(curve->brightest_t + PEAK_TIME_SCALE * sinhf(times[q]), 0);
    find_quantiles(outputs + PEAK_MAG, curve->brightest_mag, forecast->peak_mag);
    find_quantiles(outputs + MAG_3D, curve->brightest_mag + answer->r_now, forecast->mag_3d);
    find_quantiles(outputs + MAG_7D, curve->brightest_mag + answer->r_now, forecast->mag_7d);
    find_chances(outputs + TYPES, forecast->p_type);
}
