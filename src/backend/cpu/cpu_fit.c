/* The backend that fits each batch on the thread that submits it. */
#include <stdlib.h>

#include "backend/backend.h"
#include "backend/cpu/villar_cpu.h"

typedef struct {
    sl_backend backend;
    starling_objective objective;
    sl_villar_path path;
} cpu_fit;

static starling_status submit(sl_backend *self, int worker, sl_batch *batch, starling_error *err)
{
    (void)worker, (void)err;
    const cpu_fit *state = (const cpu_fit *)self;
    for (int slot = 0; slot < batch->count; slot++)
        sl_villar_fit_curve(&batch->curves[slot], state->objective, state->path,
                            &batch->results[slot].fit);
    return STARLING_OK;
}

static void close_backend(sl_backend *self) { free(self); }

starling_status sl_cpu_fit_open(const sl_backend_plan *plan, sl_backend **backend,
                                starling_error *err)
{
    cpu_fit *state = malloc(sizeof *state);
    if (!state)
        return sl_out_of_memory(err);
    *state = (cpu_fit){
        {.submit = submit, .close = close_backend}, plan->objective, sl_villar_fastest_path()};
    *backend = &state->backend;
    return STARLING_OK;
}
