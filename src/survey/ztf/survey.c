#include "survey/survey.h"
#include "survey/nanojansky.h"
#include "survey/ztf/candidate.h"
#include "survey/ztf/features.h"
#include "survey/ztf/flags.h"
#include "survey/ztf/forms.h"
#include "survey/ztf/points.h"

#include <assert.h>

static_assert(+SL_ZTF_FIELD_COUNT <= +SL_MAX_FIELDS, "a candidate holds every field");

#define QUOTE(name) #name,
const char *const sl_ztf_field_names[SL_ZTF_FIELD_COUNT] = {SL_ZTF_FIELDS(QUOTE)};

static void describe(const sl_candidate *candidate, sl_result *result)
{
    double programid = sl_candidate_or_nan(candidate, SL_CANDIDATE_programid);
    sl_point own = sl_point_from_candidate(candidate);
    result->flux_njy = (float)(own.flux * SL_NANOJANSKY_PER_MICRO);
    result->flux_err_njy = (float)(own.flux_err * SL_NANOJANSKY_PER_MICRO);
    result->snr = (float)(fabs(own.flux) / own.flux_err);
    result->has_programid = true;
    result->programid = fabs(programid) <= INT32_MAX ? (int32_t)programid : 0;
    result->drb = (float)sl_candidate_or_nan(candidate, SL_CANDIDATE_drb);
    double ndethist = sl_candidate_or_nan(candidate, SL_CANDIDATE_ndethist);
    if (fabs(ndethist) <= INT32_MAX)
        result->scan.ndethist = (sl_packet_count){true, (int32_t)ndethist};
    result->scan.first_detection_jd = sl_candidate_or_nan(candidate, SL_CANDIDATE_jdstarthist);
    result->scan.sgscore1 = (float)sl_candidate_or_nan(candidate, SL_CANDIDATE_sgscore1);
    result->scan.distpsnr1 = (float)sl_candidate_or_nan(candidate, SL_CANDIDATE_distpsnr1);
}

const sl_survey sl_ztf_survey = {
    .name = "ztf",
    .title = "ZTF",
    .bands = "gri",
    .forms = sl_ztf_forms,
    .field_names = sl_ztf_field_names,
    .field_count = SL_ZTF_FIELD_COUNT,
    .candidate_schema = &sl_ztf_candidate_schema,
    .describe = describe,
    .flags = sl_ztf_flags,
    .features = sl_features_compute,
    .boom = {.name = "ZTF",
             .key = "ztf",
             .queue = "ZTF_alerts_enrichment_queue",
             .filter_queue = "ZTF_alerts_filter_queue",
             .alerts = "ZTF_alerts",
             .objects = "ZTF_alerts_aux",
             .cutouts = "ZTF_alerts_cutouts"},
};
