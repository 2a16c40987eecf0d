/* Time and quality of the Villar fit, from prepared points on the host to fits on the host, on the
 * real curves or else simulated ones. Usage: villar [cpu|cuda]. Prints a JSON line for each path.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backend/cpu/villar_cpu.h"
#include "base/clock.h"
#include "base/cpu.h"
#include "base/simd/simd.h"
#include "pipeline/percentiles.h"
#include "support/check.h"
#include "support/villar_curves.h"
#include "support/villar_reference.h"

enum { BATCH_SIZE = 750, SIMULATED_CURVES = 1000, GPU_REPEATS = 21, MAX_THREADS = 256 };

typedef struct {
    starling_objective objective;
    sl_batch batch;
    double *best_costs; /* NULL for simulated curves */
} workload;

static void begin_line(const workload *work, const char *path, double us_per_curve)
{
    printf(
        "{\"objective\":\"%s\",\"path\":\"%s\",\"data\":\"%s\",\"curves\":%d,\"us_per_curve\":%.2f",
        work->objective == STARLING_OBJECTIVE_BOOM ? "boom" : "likelihood", path,
        work->best_costs ? "real" : "simulated", work->batch.count, us_per_curve);
    if (work->best_costs)
        printf(",\"within_0.01\":%.4f,\"within_0.1\":%.4f",
               share_within(&work->batch, work->best_costs, work->objective, 0.01),
               share_within(&work->batch, work->best_costs, work->objective, 0.1));
}

typedef struct {
    const workload *work;
    sl_villar_path path;
    int first, stride;
    pthread_t thread;
} cpu_share;

static void *fit_share(void *context)
{
    const cpu_share *share = context;
    const sl_batch *batch = &share->work->batch;
    for (int slot = share->first; slot < batch->count; slot += share->stride)
        sl_villar_fit_curve(&batch->curves[slot], share->work->objective, share->path,
                            &batch->results[slot].fit);
    return NULL;
}

/* Processor time. */
static double one_core_us(const workload *work, sl_villar_path path)
{
    int64_t start = sl_thread_cpu_ns();
    fit_share(&(cpu_share){work, path, 0, 1});
    return (double)(sl_thread_cpu_ns() - start) / SL_US / work->batch.count;
}

static double threaded_us(const workload *work, int threads)
{
    cpu_share shares[MAX_THREADS];
    int64_t start = sl_now_ns();
    for (int i = 0; i < threads; i++) {
        shares[i] = (cpu_share){work, sl_villar_fastest_path(), i, threads};
        CHECK(pthread_create(&shares[i].thread, NULL, fit_share, &shares[i]) == 0,
              "cannot start a thread");
    }
    for (int i = 0; i < threads; i++)
        pthread_join(shares[i].thread, NULL);
    return (double)(sl_now_ns() - start) / SL_US / work->batch.count;
}

static void measure_cpu(const workload *work)
{
    double scalar = one_core_us(work, SL_VILLAR_SCALAR);
    begin_line(work, "scalar", scalar);
    puts("}");
    if (sl_cpu_has_avx2()) {
        double avx2 = one_core_us(work, SL_VILLAR_AVX2);
        begin_line(work, "avx2", avx2);
        printf(",\"times_scalar\":%.2f}\n", scalar / avx2);
    }
    int threads = SL_MIN(sl_cpu_count(), MAX_THREADS);
    begin_line(work, "threads", threaded_us(work, threads));
    printf(",\"threads\":%d}\n", threads);
}

/* The median time of a batch of `count`, which starts at a different slot each time. */
static double batch_us(sl_backend *gpu, const sl_batch *batch, int count)
{
    sl_durations times = {0};
    for (int i = 0; i < GPU_REPEATS; i++) {
        int64_t start = sl_now_ns();
        fit_slots(gpu, batch, (batch->count - count) * i / (GPU_REPEATS - 1), count);
        sl_durations_add(&times, sl_now_ns() - start);
    }
    return (double)sl_durations_percentiles(&times).p50_ns / SL_US;
}

static void measure_gpu(workload *work)
{
    starling_error err;
    sl_device device;
    sl_backend *gpu = open_fitter(0, work->objective, BATCH_SIZE, &err);
    if (!gpu) {
        fprintf(stderr, "villar: no GPU figures: %s\n", err.message);
        return;
    }
    CHECK_OK(sl_cuda_backend.count_devices(&(int){0}, &err));
    CHECK_OK(sl_cuda_backend.describe(0, &device, &err));
    sl_batch *batch = &work->batch;
    double full = batch_us(gpu, batch, BATCH_SIZE);
    begin_line(work, "cuda", full / BATCH_SIZE);
    double alone = batch_us(gpu, batch, 1);

    sl_batch longest = empty_curve_batch(1);
    add_longest_curve(&longest, &(sl_random){1});
    sl_villar_curve displaced = batch->curves[BATCH_SIZE / 2];
    batch->curves[BATCH_SIZE / 2] = longest.curves[0];
    double with_longest = batch_us(gpu, batch, BATCH_SIZE);
    batch->curves[BATCH_SIZE / 2] = displaced;
    free_curve_batch(&longest);

    sl_backend_plan plan = {
        .models = &(sl_model_set){0}, .tasks = SL_TASK_FIT, .batch_size = BATCH_SIZE, .workers = 1};
    printf(",\"batch\":%d,\"batch_us\":%.0f,\"batch_with_longest_curve_us\":%.0f,\"one_curve_us\":%"
           ".0f,\"device_mib\":%.2f,\"device\":\"%s\"}\n",
           BATCH_SIZE, full, with_longest, alone,
           (double)sl_cuda_backend.memory_needed(&plan) / (1 << 20), device.name);
    gpu->close(gpu);
}

int main(int argc, char **argv)
{
    for (int boom = 0; boom < 2; boom++) {
        workload work = {boom ? STARLING_OBJECTIVE_BOOM : STARLING_OBJECTIVE_LIKELIHOOD};
        work.batch = real_curves(work.objective, &work.best_costs);
        if (work.batch.count == 0)
            work.batch = simulated_curves(SIMULATED_CURVES, 1);
        if (argc < 2 || strcmp(argv[1], "cpu") == 0)
            measure_cpu(&work);
        if (argc < 2 || strcmp(argv[1], "cuda") == 0)
            measure_gpu(&work);
        free_curve_batch(&work.batch);
        free(work.best_costs);
    }
    return 0;
}
