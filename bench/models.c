/* What the models cost one core: loading and matching, opening ONNX Runtime, and scoring on it.
 * Usage: models FOLDER */
#include "base/clock.h"
#include "support/scoring.h"

#include <stdio.h>
#include <sys/resource.h>

enum { ALERTS = 100 };

static double milliseconds_since(int64_t start_ns)
{
    return (double)(sl_thread_cpu_ns() - start_ns) / SL_MS;
}

static starling_status time_scores(const char *label, sl_backend_plan plan, starling_error *err)
{
    sl_backend *backend;
    int64_t start = sl_thread_cpu_ns();
    SL_TRY(sl_ort_backend.open(&plan, &backend, err));
    printf("%-10s open %6.1f ms, ", label, milliseconds_since(start));
    sl_batch batch = random_inputs(ALERTS, 1);
    start = sl_thread_cpu_ns();
    starling_status status = backend->submit(backend, 0, &batch, err);
    printf("%.2f ms an alert\n", milliseconds_since(start) / ALERTS);
    free_inputs(&batch);
    backend->close(backend);
    return status;
}

static starling_status measure(const char *folder, sl_model_set *set, starling_error *err)
{
    int64_t start = sl_thread_cpu_ns();
    SL_TRY(sl_models_load(&(sl_model_choice){.folder = folder}, set, err));
    printf("read, hash and match %.1f ms\n", milliseconds_since(start));
    uint32_t btsbot = 1u << SL_MODEL_BTSBOT;
    SL_TRY(time_scores("five ACAI", (sl_backend_plan){set, btsbot - 1}, err));
    SL_TRY(time_scores("BTSbot", (sl_backend_plan){set, btsbot}, err));
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("peak memory %ld MiB\n", usage.ru_maxrss >> 10);
    return STARLING_OK;
}

int main(int argc, char **argv)
{
    static sl_model_set set;
    starling_error err;
    starling_status status = measure(argc > 1 ? argv[1] : NULL, &set, &err);
    if (status != STARLING_OK)
        fprintf(stderr, "%s\n", err.message);
    sl_models_free(&set);
    return status != STARLING_OK;
}
