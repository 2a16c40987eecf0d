/* The network's inputs: the process read at fixed phases, a few summaries and the upper limits.
 * Training calls this same code, so any change here needs new weights. */
#pragma once

#include "fit/forecast/network.h"
#include "fit/forecast/process.h"

/* The times at which the process is read: around the latest detection, around the brightest point,
 * and at the first detection. */
enum {
    TIME_NOW = 1,
    TIMES_NEAR_NOW = 5,
    TIME_FIRST = PROCESS_TIMES - 1,
    TIMES_NEAR_PEAK = TIME_FIRST - TIMES_NEAR_NOW
};

#define EARLIEST_TIME (-2.0f) /* days from the first detection */

FORECAST_TABLE float FORECAST_PHASES[TIME_FIRST] = {/* days */
                                                    3, 0, -3, -7, -15, -20, -15, -10, -6, -3, 0,
                                                    3, 6, 10, 15, 20,  25,  30,  40,  55, 75, 110};

/* Where each kind of input starts. */
enum {
    INPUT_READINGS = 0, /* four for each phase */
    INPUT_STEPS = INPUT_READINGS + 4 * TIME_FIRST,
    INPUT_SUMMARIES = INPUT_STEPS + TIMES_NEAR_PEAK - 1,
    INPUT_LIMITS = INPUT_SUMMARIES + 28
};

FORECAST_INLINE float forecast_now(const sl_forecast_curve *curve)
{
    return (float)(curve->last_jd - curve->first_jd);
}

FORECAST_INLINE float forecast_time(const sl_forecast_curve *curve, int time)
{
    if (time == TIME_FIRST)
        return 0;
    return FORECAST_PHASES[time] +
           (time < TIMES_NEAR_NOW ? forecast_now(curve) : curve->brightest_t);
}

/* Further from the detections, the process says nothing. */
FORECAST_INLINE bool forecast_covers(const sl_forecast_curve *curve, int time)
{
    float t = forecast_time(curve, time);
    return t >= EARLIEST_TIME && t <= forecast_now(curve) + FORECAST_PHASES[0];
}

FORECAST_INLINE void forecast_put_reading(const forecast_process *process,
                                          const sl_forecast_curve *curve, int time, float *inputs)
{
    const process_reading *reading = &process->readings[time];
    float covered = forecast_covers(curve, time) ? 1 : 0;
    float origin = time < TIMES_NEAR_NOW && time != TIME_NOW ? process->readings[TIME_NOW].r : 0;
    int at = INPUT_READINGS + 4 * time;
    inputs[at] = covered * (reading->r - origin);
    inputs[at + 1] = covered * reading->colour;
    inputs[at + 2] = covered / (1 + reading->r_sd / 0.1f);
    inputs[at + 3] = covered / (1 + reading->colour_sd / 0.1f);
    /* Types differ by plateaus and shoulders, which are small beside the magnitudes themselves. */
    if (time > TIMES_NEAR_NOW)
        inputs[INPUT_STEPS + time - TIMES_NEAR_NOW - 1] =
            forecast_covers(curve, time - 1) ? covered * (reading->r - reading[-1].r) : 0;
}

FORECAST_INLINE float *forecast_put_point(const sl_forecast_point *point, float *input)
{
    *input++ = point->mag;
    *input++ = point->mag_err;
    *input++ = point->band == STARLING_BAND_G;
    *input++ = point->band == STARLING_BAND_I;
    return input;
}

/* The band's share of the points, and the magnitude and time of its brightest. */
FORECAST_INLINE float *forecast_put_band(const sl_forecast_curve *curve, int band, float *input)
{
    float count = 0;
    float mag = 0;
    float t = curve->brightest_t;
    for (const sl_forecast_point *p = curve->points; p != curve->points + curve->count; p++) {
        if (p->band == band && (count++ == 0 || p->mag < mag)) {
            mag = p->mag;
            t = p->t;
        }
    }
    *input++ = count / (float)curve->count;
    *input++ = mag;
    *input++ = asinhf((t - curve->brightest_t) / 3);
    return input;
}

/* The middle and the spread in time of the points near the brightest, which alone is noisy. */
FORECAST_INLINE float *forecast_put_top(const sl_forecast_curve *curve, float *input)
{
    const float depth = 0.22f; /* mag below the brightest, where a point counts half */
    float weights = 0;
    float days = 0;
    float square_days = 0;
    for (const sl_forecast_point *p = curve->points; p != curve->points + curve->count; p++) {
        float square = p->mag * p->mag / (depth * depth);
        float weight = 1 / (1 + square * square);
        float phase = p->t - curve->brightest_t;
        weights += weight;
        days += weight * phase;
        square_days += weight * phase * phase;
    }
    *input++ = asinhf(days / weights / 3);
    *input++ = logf(1 + sqrtf(square_days / weights));
    return input;
}

FORECAST_INLINE void forecast_put_summaries(const forecast_process *process,
                                            const sl_forecast_curve *curve, float *input)
{
    float errors = 0;
    float faintest = 0;
    for (const sl_forecast_point *p = curve->points; p != curve->points + curve->count; p++) {
        errors += p->mag_err;
        faintest = SL_MAX(faintest, p->mag);
    }
    float now = forecast_now(curve);
    *input++ = curve->brightest_mag;
    *input++ = faintest;
    *input++ = errors / (float)curve->count;
    *input++ = logf((float)curve->count);
    *input++ = logf(1 + now);
    *input++ = logf(1 + curve->brightest_t);
    *input++ = logf(1 + SL_MAX(now - curve->brightest_t, 0.0f));
    *input++ = logf(1 + curve->since_previous_night);
    *input++ = logf(1 + (float)curve->n_earlier);
    *input++ = logf(1 + process->roughness);
    *input++ = process->readings[TIME_FIRST].r;
    *input++ = process->readings[TIME_FIRST].colour;
    input = forecast_put_point(&curve->points[0], input);
    input = forecast_put_point(&curve->points[curve->count - 1], input);
    input = forecast_put_band(curve, STARLING_BAND_G, input);
    input = forecast_put_band(curve, STARLING_BAND_R, input);
    forecast_put_top(curve, input);
}

/* The process in a limit's band, which for i is taken to be r. */
FORECAST_INLINE float forecast_mag_in(const process_reading *reading, int band)
{
    return reading->r + (band == STARLING_BAND_G ? reading->colour : 0);
}

/* How much fainter than the process a limit of the last days is, between two readings. */
FORECAST_INLINE float forecast_late_depth(const forecast_process *process,
                                          const sl_forecast_point *limit)
{
    int time = TIME_NOW + 1;
    while (time < TIMES_NEAR_NOW - 1 && process->times[time] > limit->t)
        time++;
    float share = (limit->t - process->times[time]) /
                  SL_MAX(process->times[time - 1] - process->times[time], 1e-3f);
    return limit->mag - share * forecast_mag_in(&process->readings[time - 1], limit->band) -
           (1 - share) * forecast_mag_in(&process->readings[time], limit->band);
}

/* Three for each of the latest limits before the first detection that are of any depth, deeper than
 * it, and deeper by half a magnitude; the fastest and largest rise; and any late dip. */
FORECAST_INLINE void forecast_put_limits(const forecast_process *process,
                                         const sl_forecast_curve *curve, float *inputs)
{
    enum { FASTEST = 9, LARGEST, DIP };
    for (int i = 0; i <= DIP; i++)
        inputs[i] = 0;
    int found = 0;
    for (const sl_forecast_point *p = curve->limits; p != curve->limits + curve->limit_count; p++) {
        if (p->t >= 0) {
            inputs[DIP] = fmaxf(inputs[DIP], fminf(forecast_late_depth(process, p), 2));
            continue;
        }
        float depth = p->mag - forecast_mag_in(&process->readings[TIME_FIRST], p->band);
        depth = fminf(fmaxf(depth, -2), 4);
        float rate = depth / (1 - p->t);
        inputs[FASTEST] = found ? fmaxf(inputs[FASTEST], rate) : rate;
        inputs[LARGEST] = found ? fmaxf(inputs[LARGEST], depth) : depth;
        for (int reached = 1 + (depth > 0) + (depth > 0.5f); found < reached; found++) {
            int at = 3 * found;
            inputs[at] = 1;
            inputs[at + 1] = logf(1 - p->t);
            inputs[at + 2] = depth;
        }
    }
}

FORECAST_INLINE void forecast_choose_times(forecast_process *process,
                                           const sl_forecast_curve *curve)
{
    FORECAST_SHARE_OUT (time, PROCESS_TIMES)
        process->times[time] = fmaxf(forecast_time(curve, time), EARLIEST_TIME);
    FORECAST_SYNC();
}

FORECAST_INLINE void forecast_put_inputs(const forecast_process *process,
                                         const sl_forecast_curve *curve, float *inputs)
{
    FORECAST_SHARE_OUT (time, TIME_FIRST)
        forecast_put_reading(process, curve, time, inputs);
    FORECAST_SHARE_OUT (once, 1) {
        forecast_put_summaries(process, curve, inputs + INPUT_SUMMARIES);
        forecast_put_limits(process, curve, inputs + INPUT_LIMITS);
    }
    FORECAST_SYNC();
}

/* Fills inputs[SL_FORECAST_INPUTS] for a curve that has points. `process` is scratch. */
FORECAST_INLINE void forecast_inputs(forecast_process *process, const sl_forecast_curve *curve,
                                     float *inputs)
{
    forecast_choose_times(process, curve);
    process_solve(process, curve);
    forecast_put_inputs(process, curve, inputs);
}

FORECAST_INLINE float forecast_standardise(const sl_forecast_weights *weights, int input,
                                           float value)
{
    value = (value - weights->mean[input]) * weights->scale[input];
    value = SL_MAX(value, -SL_FORECAST_CLIP);
    return SL_MIN(value, SL_FORECAST_CLIP);
}
