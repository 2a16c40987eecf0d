#include "boom/mongo/stored_alert.h"

#include "record/magnitude.h"
#include "record/photometry.h"
#include "survey/ztf/points.h"

#include <math.h>

/* clang-format off */
#define POINT_MEMBERS(X)                                                                           \
    X(jd) X(programid) X(procstatus) X(magzpsci) X(forcediffimflux) X(forcediffimfluxunc) X(ra)    \
    X(dec) X(magpsf) X(sigmapsf) X(psfFlux) X(psfFluxErr) X(snr_psf) X(snr) X(band)           \
    X(diffmaglim)
/* clang-format on */
#define ENUMERATE(name) POINT_##name,
#define QUOTE(name) #name,
enum { POINT_MEMBERS(ENUMERATE) POINT_MEMBER_COUNT };
static const char *const point_names[] = {POINT_MEMBERS(QUOTE)};

bool sl_member_band(const sl_member *member, starling_band *band)
{
    const char *name = sl_member_text(member);
    return name && sl_band_from_name(name, band);
}

/* BOOM ignores the stored fluxes of ZTF's forced points and works them out again in float64.
 * False if the point is to be left out. */
static bool read_forced_flux(const sl_member *members, sl_stored_point *stored)
{
    const char *procstatus = sl_member_text(&members[POINT_procstatus]);
    double zero_point = members[POINT_magzpsci].number;
    double counts = members[POINT_forcediffimflux].number;
    double counts_err = members[POINT_forcediffimfluxunc].number;
    if (!procstatus || strcmp(procstatus, "0") != 0 || isnan(zero_point) || isnan(counts_err) ||
        counts_err == SL_FORCED_NO_VALUE)
        return false;
    double scale = 1e9 * pow(10, ((double)23.9f - zero_point) / 2.5);
    stored->flux = counts == SL_FORCED_NO_VALUE ? NAN : scale * counts;
    stored->flux_err = scale * counts_err;
    return true;
}

static sl_point_state state_of(const sl_point *point, double snr)
{
    if (!isfinite(point->mag) || isnan(point->mag_err) || isnan(snr))
        return SL_POINT_NO_MAGNITUDE;
    bool forced = point->kind == SL_KIND_FORCED;
    return forced && fabs(snr) < SL_FORCED_MIN_SNR ? SL_POINT_LOW_SNR : SL_POINT_USABLE;
}

/* BOOM gives a faint forced point no magnitude. Its fluxes are counts for ZTF, and else nJy. */
static void read_faint_flux(const sl_member *members, sl_point *point)
{
    bool ztf = point->survey == SL_SURVEY_ZTF;
    double microjansky = ztf ? sl_flux_from_mag(members[POINT_magzpsci].number) : 1e-3;
    double flux = members[ztf ? POINT_forcediffimflux : POINT_psfFlux].number;
    double flux_err = members[ztf ? POINT_forcediffimfluxunc : POINT_psfFluxErr].number;
    if (fabs(flux) <= SL_FORCED_MIN_SNR * flux_err)
        sl_point_set_faint_flux(point, microjansky * flux, microjansky * flux_err);
}

static bool read_point(const sl_member *document, sl_survey_id survey, sl_point_kind kind,
                       sl_stored_point *stored)
{
    sl_member members[POINT_MEMBER_COUNT];
    sl_members_pick(document, point_names, POINT_MEMBER_COUNT, members);
    starling_band band;
    if (!isfinite(members[POINT_jd].number) || !sl_member_band(&members[POINT_band], &band))
        return false;

    bool lsst = survey == SL_SURVEY_RUBIN;
    *stored = (sl_stored_point){
        .point =
            sl_point_new(members[POINT_jd].number, band,
                         lsst ? SL_PUBLIC_PROGRAM : members[POINT_programid].integer, survey, kind),
        .flux = members[POINT_psfFlux].number,
        .flux_err = members[POINT_psfFluxErr].number,
        .ra = members[POINT_ra].number,
        .dec = members[POINT_dec].number,
    };
    if (!lsst && kind == SL_KIND_FORCED && !read_forced_flux(members, stored))
        return false;

    bool older_name = !lsst && members[POINT_snr_psf].kind == SL_MEMBER_ABSENT;
    sl_point *point = &stored->point;
    if (kind == SL_KIND_LIMIT) {
        sl_point_set_limit(point, members[POINT_diffmaglim].number);
        return true;
    }
    sl_point_set_mag(point, (float)members[POINT_magpsf].number,
                     (float)members[POINT_sigmapsf].number, stored->flux < 0);
    point->state = (uint8_t)state_of(point, members[older_name ? POINT_snr : POINT_snr_psf].number);
    if (kind == SL_KIND_FORCED && point->state != SL_POINT_USABLE)
        read_faint_flux(members, point);
    return true;
}

static bool read_points(const sl_member *object, const char *name, sl_survey_id survey,
                        sl_point_kind kind, sl_stored_history *history)
{
    sl_member array = sl_member_find(object, name);
    bson_iter_t at;
    if (!sl_member_iterate(&array, &at))
        return true;
    while (bson_iter_next(&at)) {
        if (!sl_reserve((void *)&history->points, &history->capacity, history->count + 1,
                        sizeof *history->points))
            return false;
        sl_member element = sl_member_at(&at);
        history->count += read_point(&element, survey, kind, &history->points[history->count]);
    }
    return true;
}

/* False if memory runs out. */
static bool read_history(const sl_alert_documents *documents, sl_alert *alert,
                         sl_stored_history *history)
{
    const sl_member *ztf = &documents->object;
    const sl_member *lsst = &documents->lsst_object;
    history->count = 0;
    bool done = read_points(ztf, "prv_candidates", SL_SURVEY_ZTF, SL_KIND_DETECTION, history) &&
                read_points(ztf, "prv_nondetections", SL_SURVEY_ZTF, SL_KIND_LIMIT, history) &&
                read_points(ztf, "fp_hists", SL_SURVEY_ZTF, SL_KIND_FORCED, history) &&
                read_points(lsst, "prv_candidates", SL_SURVEY_RUBIN, SL_KIND_DETECTION, history) &&
                read_points(lsst, "fp_hists", SL_SURVEY_RUBIN, SL_KIND_FORCED, history);
    for (size_t i = 0; done && i < history->count; i++)
        if (history->points[i].point.state <= SL_POINT_LOW_SNR)
            done = sl_photometry_add(&alert->photometry, history->points[i].point);
    return done;
}

static starling_status read_candidate(const sl_member *document, sl_candidate *candidate,
                                      starling_error *err)
{
    sl_member numbers[SL_ZTF_FIELD_COUNT];
    sl_members_pick(document, sl_ztf_field_names, SL_ZTF_FIELD_COUNT, numbers);
    for (int field = 0; field < SL_ZTF_FIELD_COUNT; field++)
        if (numbers[field].kind == SL_MEMBER_NUMBER)
            sl_candidate_set(candidate, (sl_candidate_field)field, numbers[field].number);
    if (!isfinite(numbers[SL_CANDIDATE_jd].number))
        return sl_fail(err, STARLING_BAD_INPUT, "bad_alert: candidate.jd is missing");
    /* The filters take the first byte of a queue element for the programid. */
    double programid = numbers[SL_CANDIDATE_programid].number;
    if (!(programid >= 0 && programid <= 9 && programid == floor(programid)))
        return sl_fail(err, STARLING_BAD_INPUT, "bad_alert: candidate.programid is not 0 to 9");

    enum { ISDIFFPOS, SSNAMENR, BAND, OTHER_COUNT };
    sl_member others[OTHER_COUNT];
    sl_members_pick(document, (const char *const[]){"isdiffpos", "ssnamenr", "band"}, OTHER_COUNT,
                    others);
    if (!sl_member_band(&others[BAND], &candidate->band))
        return sl_fail(err, STARLING_BAD_INPUT, "bad_alert: candidate.band is not a band");
    candidate->negative = others[ISDIFFPOS].kind == SL_MEMBER_BOOL && !others[ISDIFFPOS].integer;
    const char *designation = sl_member_text(&others[SSNAMENR]);
    snprintf(candidate->ssnamenr, sizeof candidate->ssnamenr, "%s", designation ? designation : "");
    return STARLING_OK;
}

static bool has_light_curve(const sl_alert *alert)
{
    for (size_t i = 0; i < alert->photometry.count; i++) {
        const sl_point *point = &alert->photometry.points[i];
        if (point->survey == SL_SURVEY_ZTF && point->state == SL_POINT_USABLE &&
            point->jd <= alert->candidate.values[SL_CANDIDATE_jd])
            return true;
    }
    return false;
}

starling_status sl_stored_alert_read(const sl_alert_documents *documents, sl_alert *alert,
                                     sl_stored_history *history, starling_error *err)
{
    if (documents->alert.kind == SL_MEMBER_ABSENT)
        return sl_fail(err, STARLING_BAD_INPUT, "unknown_candid: not in " SL_ALERTS_COLLECTION);
    enum { ID, OBJECT_ID, CANDIDATE, TOP_COUNT };
    sl_member top[TOP_COUNT];
    sl_members_pick(&documents->alert, (const char *const[]){"_id", "objectId", "candidate"},
                    TOP_COUNT, top);
    const char *object_id = sl_member_text(&top[OBJECT_ID]);
    if (!object_id || strlen(object_id) >= sizeof alert->object_id)
        return sl_fail(err, STARLING_BAD_INPUT, "bad_alert: objectId is missing or over %zu bytes",
                       sizeof alert->object_id - 1);
    alert->candid = top[ID].integer;
    memcpy(alert->object_id, object_id, strlen(object_id) + 1);
    SL_TRY(read_candidate(&top[CANDIDATE], &alert->candidate, err));

    if (documents->object.kind == SL_MEMBER_ABSENT)
        return sl_fail(err, STARLING_BAD_INPUT,
                       "unknown_object: %s is not in " SL_OBJECTS_COLLECTION, object_id);
    if (!read_history(documents, alert, history))
        return sl_out_of_memory(err);
    if (!has_light_curve(alert))
        return sl_fail(err, STARLING_BAD_INPUT,
                       "no_photometry: %s has no usable point up to the alert", object_id);
    return STARLING_OK;
}
