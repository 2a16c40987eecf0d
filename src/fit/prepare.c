#include "fit/prepare.h"

#include "fit/villar/curve.h"

bool sl_fits_prepare(const sl_engine_info *engine, const sl_photometry *measured,
                     sl_villar_curve *curve, sl_result *result)
{
    if (!engine->fits) {
        sl_reasons_add(&result->reasons, SL_REASON_NOT_ASKED, "the fit is switched off");
        return true;
    }
    return sl_villar_prepare(measured, engine->objective, curve, &result->reasons);
}
