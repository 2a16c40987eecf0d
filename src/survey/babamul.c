#include "survey/babamul.h"

#include "survey/nanojansky.h"
#include "survey/survey.h"

enum { JD, FLUX, FLUX_ERR, BAND };

const char *const sl_babamul_point_names[4] = {"jd", "psfFlux", "psfFluxErr", "band"};

/* BOOM gave ZTF's fluxes a million times too large until late 2026, and one message can hold both
 * scales. The error tells them apart: this one would be 0.1 Jy, where ZTF has long saturated, or on
 * the old scale 100 nJy, which is a hundredth of its noise. */
#define OLD_SCALE 1e6
#define LEAST_OLD_ERROR 1e8

static bool read_point(const sl_avro_value *fields, sl_survey_id survey, sl_point_kind kind,
                       sl_point *point)
{
    starling_band band;
    if (!sl_value_band(&fields[BAND], sl_surveys[survey]->bands, &band))
        return false;
    double flux = sl_value_number(&fields[FLUX]), flux_err = sl_value_number(&fields[FLUX_ERR]);
    double scale = survey == SL_SURVEY_ZTF && flux_err > LEAST_OLD_ERROR ? OLD_SCALE : 1;
    *point = sl_point_new(sl_value_number(&fields[JD]), band, SL_PUBLIC_PROGRAM, survey, kind);
    return sl_point_set_nanojansky(point, (float)(flux / scale), (float)(flux_err / scale));
}

#define RULE(name, survey, kind)                                                                   \
    sl_item name(const sl_avro_value *fields, sl_point *point)                                     \
    {                                                                                              \
        return sl_point_if(read_point(fields, survey, kind, point));                               \
    }

RULE(sl_babamul_ztf_detection, SL_SURVEY_ZTF, SL_KIND_DETECTION)
RULE(sl_babamul_ztf_forced, SL_SURVEY_ZTF, SL_KIND_FORCED)
RULE(sl_babamul_ztf_limit, SL_SURVEY_ZTF, SL_KIND_LIMIT)
RULE(sl_babamul_rubin_detection, SL_SURVEY_RUBIN, SL_KIND_DETECTION)
RULE(sl_babamul_rubin_forced, SL_SURVEY_RUBIN, SL_KIND_FORCED)
RULE(sl_babamul_rubin_limit, SL_SURVEY_RUBIN, SL_KIND_LIMIT)
