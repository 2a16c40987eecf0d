#include "engine/fits.h"

#include "fit/forecast/curve.h"
#include "fit/summary/summary.h"
#include "fit/villar/curve.h"

bool sl_fits_prepare(const sl_engine_info *engine, const sl_photometry *measured,
                     sl_villar_curve *curve, sl_forecast_curve *forecast_curve, sl_result *result)
{
    sl_nights nights;
    bool prepared = sl_nights_build(&nights, measured);
    if (prepared)
        sl_summarise(&nights, &result->summary);
    if (!engine->fits)
        sl_reasons_add(&result->reasons, SL_REASON_NOT_ASKED, "the fit is switched off");
    else if (prepared)
        prepared = sl_villar_prepare(measured, &nights, engine->objective, curve, &result->reasons);
    sl_nights_free(&nights);
    if (engine->forecasts)
        sl_forecast_prepare(measured, result->jd, forecast_curve, &result->reasons);
    else
        sl_reasons_add(&result->reasons, SL_REASON_NOT_ASKED, "the forecast is switched off");
    return prepared;
}
