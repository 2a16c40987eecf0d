/* The backend that works on each batch on the thread that submits it. */
#include <stdlib.h>

#include "backend/backend.h"
#include "backend/cpu/forecast_cpu.h"
#include "backend/cpu/villar_cpu.h"

typedef struct {
    sl_backend backend;
    sl_backend_plan plan;
    sl_villar_path path;
} cpu_backend;

static starling_status submit(sl_backend *self, int worker, sl_batch *batch, starling_error *err)
{
    (void)worker, (void)err;
    const cpu_backend *state = (const cpu_backend *)self;
    if (state->plan.tasks & SL_TASK_FIT && batch->curves)
        for (int slot = 0; slot < batch->count; slot++)
            sl_villar_fit_curve(&batch->curves[slot], state->plan.objective, state->path,
                                &batch->results[slot].fit);
    if (state->plan.tasks & SL_TASK_FORECAST && batch->forecast_curves)
        for (int slot = 0; slot < batch->count; slot++)
            sl_forecast_on_cpu(&sl_forecast_trained, &batch->forecast_curves[slot],
                               &batch->results[slot].forecast);
    return STARLING_OK;
}

static void close_backend(sl_backend *self) { free(self); }

static starling_status open_backend(const sl_backend_plan *plan, sl_backend **backend,
                                    starling_error *err)
{
    cpu_backend *state = malloc(sizeof *state);
    if (!state)
        return sl_out_of_memory(err);
    *state =
        (cpu_backend){{.submit = submit, .close = close_backend}, *plan, sl_villar_fastest_path()};
    *backend = &state->backend;
    return STARLING_OK;
}

const sl_backend_kind sl_cpu_backend = {"the CPU", SL_TASK_FIT | SL_TASK_FORECAST,
                                        .open = open_backend};
