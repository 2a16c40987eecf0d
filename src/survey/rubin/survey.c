#include "survey/survey.h"
#include "survey/rubin/candidate.h"
#include "survey/rubin/forms.h"

#include <string.h>

#define INPUT(name) (float)sl_candidate_or_nan(candidate, SL_RUBIN_##name)

static void describe(const sl_candidate *candidate, sl_result *result)
{
    result->reliability = INPUT(reliability);
    result->flux_njy = INPUT(psfFlux);
    result->flux_err_njy = INPUT(psfFluxErr);
    result->snr = fabsf(result->flux_njy) / result->flux_err_njy;
    double count = sl_candidate_or_nan(candidate, SL_RUBIN_nDiaSources);
    if (count > 0 && count <= INT32_MAX)
        result->scan.ndethist = (sl_packet_count){true, (int32_t)count};
    result->scan.first_detection_jd =
        sl_rubin_jd(sl_candidate_or_nan(candidate, SL_RUBIN_firstDiaSourceMjdTai));
}

/* Values are passed on as they were sent, wrong ones too. */
static sl_sso solar_system_match(const sl_candidate *candidate)
{
    if (!sl_candidate_has(candidate, SL_RUBIN_ssObjectId))
        return (sl_sso)SL_NO_SSO;
    sl_sso sso = {.is_sso = true,
                  .separation_arcsec = INPUT(ephOffset),
                  .predicted_mag = INPUT(ephVmag),
                  .sky_motion = INPUT(ephRate),
                  .phase_angle = INPUT(phaseAngle),
                  .helio_dist = INPUT(helioRange),
                  .topo_dist = INPUT(topoRange),
                  .source = "rubin"};
    memcpy(sso.designation, candidate->ssnamenr, sizeof sso.designation);
    return sso;
}

/* A packet holds no catalogue matches, so only the worker knows whether a star is near. */
static void flags(const sl_alert *alert, const sl_boom_rules *rules, sl_properties *properties,
                  sl_property_notes *notes)
{
    (void)rules;
    const sl_candidate *candidate = &alert->candidate;
    properties->stars_known = alert->facts.stars_known;
    properties->star = alert->facts.star;
    properties->near_brightstar = alert->facts.near_brightstar;
    properties->sso = solar_system_match(candidate);
    properties->rock = properties->sso.is_sso;
    notes->rock = properties->rock ? "the source has an ssObjectId" : NULL;
    properties->aperture_excess = INPUT(psfFlux) > 0 && INPUT(apFlux) > 0
                                      ? 2.5f * log10f(INPUT(apFlux) / INPUT(psfFlux))
                                      : NAN;
}

const sl_survey sl_rubin_survey = {
    .name = "rubin",
    .title = "Rubin",
    .bands = SL_RUBIN_BANDS,
    .forms = sl_rubin_forms,
    .field_names = sl_rubin_field_names,
    .field_count = SL_RUBIN_FIELD_COUNT,
    .candidate_schema = &sl_rubin_candidate_schema,
    /* Forced photometry has huge negative outliers, whose sizes would pass for peaks. */
    .rules = {.positive_photstats = true, .least_error = true},
    .describe = describe,
    .flags = flags,
    .boom = {.name = "LSST",
             .key = "lsst",
             .queue = "LSST_alerts_enrichment_queue",
             .filter_queue = "LSST_alerts_filter_queue",
             .alerts = "LSST_alerts",
             .objects = "LSST_alerts_aux",
             .cutouts = "LSST_alerts_cutouts"},
};
