#include "pipeline/public.h"

#include "survey/survey.h"

static starling_status admit(void *withheld, sl_alert *alert, bool *skip, starling_error *err)
{
    (void)err;
    sl_result described;
    described.has_programid = false;
    sl_survey_of(alert)->describe(&alert->candidate, &described);
    *skip = described.has_programid && described.programid != SL_PUBLIC_PROGRAM;
    atomic_fetch_add((atomic_size_t *)withheld, *skip);
    sl_photometry *known = &alert->photometry;
    size_t kept = 0;
    for (size_t i = 0; i < known->count; i++)
        if (known->points[i].programid == SL_PUBLIC_PROGRAM)
            known->points[kept++] = known->points[i];
    known->count = kept;
    return STARLING_OK;
}

sl_gate sl_public_gate(atomic_size_t *withheld) { return (sl_gate){admit, withheld}; }
