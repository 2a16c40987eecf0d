/* Time of the forecast on simulated curves: choosing the points, the rest on one core beside the
 * plain reference, and a batch on a GPU, from the host and back. Prints a JSON line for each. */
#include <stdio.h>

#include "base/clock.h"
#include "fit/forecast/curve.h"
#include "pipeline/percentiles.h"
#include "support/check.h"
#include "support/forecast_reference.h"

enum { BATCH_SIZE = 750, REPEATS = 21 };

typedef struct {
    const char *name;
    supernova how;
} workload;

static const workload workloads[] = {
    {"young", {"gr", -40, -8, 1.5, 18, 20.5}},
    {"30 days", {"gr", -18, 12, 1.5, 18, 20.5}},
    {"the most points", {"gr", -40, 55, 1.5, 17, 20.5}},
};

static double cpu_us_each(int64_t start_ns)
{
    return (double)(sl_thread_cpu_ns() - start_ns) / SL_US / BATCH_SIZE;
}

static double prepare_us(supernova how, sl_batch *batch)
{
    static sl_photometry points[BATCH_SIZE];
    sl_random random = {1};
    for (int slot = 0; slot < BATCH_SIZE; slot++)
        points[slot] = observe_supernova(how, &random);
    int64_t start = sl_thread_cpu_ns();
    for (int slot = 0; slot < BATCH_SIZE; slot++)
        sl_forecast_prepare(&points[slot], 0, &batch->forecast_curves[slot],
                            &batch->results[slot].reasons);
    double us = cpu_us_each(start);
    for (int slot = 0; slot < BATCH_SIZE; slot++)
        sl_photometry_free(&points[slot]);
    return us;
}

static double median_us(sl_backend *backend, const sl_batch *batch, int count,
                        int64_t (*now_ns)(void))
{
    sl_durations times = {0};
    for (int i = 0; i < REPEATS; i++) {
        int64_t start = now_ns();
        forecast_slots(backend, batch, 0, count);
        sl_durations_add(&times, now_ns() - start);
    }
    return (double)sl_durations_percentiles(&times).p50_ns / SL_US;
}

static double reference_us(const sl_batch *batch)
{
    int64_t start = sl_thread_cpu_ns();
    for (int slot = 0; slot < BATCH_SIZE; slot++) {
        sl_forecast expected = reference_forecast(&batch->forecast_curves[slot]);
        check_forecast(&batch->results[slot].forecast, &expected);
    }
    return cpu_us_each(start);
}

int main(void)
{
    starling_error err;
    sl_backend *cpu = open_forecaster(&sl_cpu_backend, BATCH_SIZE, &err);
    CHECK(cpu, "%s", err.message);
    sl_backend *gpu = open_forecaster(&sl_cuda_backend, BATCH_SIZE, &err);
    if (!gpu)
        fprintf(stderr, "forecast: no GPU figures: %s\n", err.message);
    sl_batch batch = varied_forecast_batch(BATCH_SIZE);
    for (const workload *work = workloads; work != workloads + SL_COUNT(workloads); work++) {
        printf("{\"curves\":\"%s\",\"prepare_us\":%.2f", work->name, prepare_us(work->how, &batch));
        printf(",\"points\":%d,\"cpu_us\":%.1f", batch.forecast_curves[0].count,
               median_us(cpu, &batch, BATCH_SIZE, sl_thread_cpu_ns) / BATCH_SIZE);
        if (gpu)
            printf(",\"gpu_one_curve_us\":%.0f,\"batch\":%d,\"gpu_batch_us\":%.0f",
                   median_us(gpu, &batch, 1, sl_now_ns), BATCH_SIZE,
                   median_us(gpu, &batch, BATCH_SIZE, sl_now_ns));
        printf(",\"reference_us\":%.0f}\n", reference_us(&batch));
    }
    free_forecast_batch(&batch);
    cpu->close(cpu);
    if (gpu)
        gpu->close(gpu);
    return 0;
}
