#include "boom/mongo/stored_alert.h"

#include "record/magnitude.h"
#include "record/photometry.h"
#include "survey/rubin/candidate.h"
#include "survey/ztf/points.h"

#include <math.h>

/* clang-format off */
#define POINT_MEMBERS(X)                                                                           \
    X(jd) X(programid) X(procstatus) X(magzpsci) X(forcediffimflux) X(forcediffimfluxunc) X(ra)    \
    X(dec) X(magpsf) X(sigmapsf) X(psfFlux) X(psfFluxErr) X(snr_psf) X(snr) X(band)           \
    X(diffmaglim) X(magap) X(sigmagap)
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

sl_flux_scale sl_flux_scale_of(const sl_member *point)
{
    sl_member at[2];
    sl_members_pick(point, (const char *const[]){"magpsf", "psfFlux"}, 2, at);
    double per_microjansky = fabs(at[1].number) / sl_flux_from_mag(at[0].number); /* 1e3 or 1e9 */
    return per_microjansky >= 1e6 ? SL_FIRST_SCALE
           : per_microjansky > 0  ? SL_TRUE_NANOJANSKY
                                  : SL_UNKNOWN_SCALE;
}

static sl_flux_scale scale_of_object(const sl_member *object)
{
    sl_member detections = sl_member_find(object, "prv_candidates");
    sl_flux_scale scale = SL_UNKNOWN_SCALE;
    bson_iter_t at;
    for (bool any = sl_member_iterate(&detections, &at); any && !scale && bson_iter_next(&at);) {
        sl_member detection = sl_member_at(&at);
        scale = sl_flux_scale_of(&detection);
    }
    return scale;
}

/* One array of an object's points. */
typedef struct {
    sl_survey_id survey;
    sl_point_kind kind;
    sl_flux_scale scale; /* that ZTF's are to have */
    double factor;       /* from that of the stored ones */
} origin;

/* BOOM ignores the stored fluxes of ZTF's forced points and works them out again in float64.
 * False if the point is to be left out. */
static bool read_forced_flux(const sl_member *members, sl_flux_scale wanted,
                             sl_stored_point *stored)
{
    const char *procstatus = sl_member_text(&members[POINT_procstatus]);
    double zero_point = members[POINT_magzpsci].number;
    double counts = members[POINT_forcediffimflux].number;
    double counts_err = members[POINT_forcediffimfluxunc].number;
    if (!procstatus || strcmp(procstatus, "0") != 0 || isnan(zero_point) || isnan(counts_err) ||
        counts_err == SL_FORCED_NO_VALUE)
        return false;
    double scale = wanted == SL_TRUE_NANOJANSKY ? pow(10, ((double)31.4f - zero_point) / 2.5)
                                                : 1e9 * pow(10, ((double)23.9f - zero_point) / 2.5);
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
static void read_forced_point(const sl_member *members, sl_point *point)
{
    bool ztf = point->survey == SL_SURVEY_ZTF;
    double microjansky = ztf ? sl_flux_from_mag(members[POINT_magzpsci].number) : 1e-3;
    double flux = members[ztf ? POINT_forcediffimflux : POINT_psfFlux].number;
    double flux_err = members[ztf ? POINT_forcediffimfluxunc : POINT_psfFluxErr].number;
    if (point->state != SL_POINT_USABLE && fabs(flux) <= SL_FORCED_MIN_SNR * flux_err)
        sl_point_set_faint_flux(point, microjansky * flux, microjansky * flux_err);
    point->given_flux = ztf && isfinite(flux) ? (float)(microjansky * flux) : 0;
    point->exposure_limit = (float)members[POINT_diffmaglim].number;
}

/* DECam's S/N has the flux's sign. Its faint forced points are its limits. */
static bool read_decam_point(const sl_member *members, sl_point *point)
{
    double snr = members[POINT_snr].number;
    bool forced = point->kind == SL_KIND_FORCED,
         aperture = members[POINT_magap].kind == SL_MEMBER_NUMBER;
    if (forced && fabs(snr) < SL_FORCED_MIN_SNR) {
        point->kind = SL_KIND_LIMIT;
        sl_point_set_limit(point, members[POINT_diffmaglim].number);
        return true;
    }
    sl_point_set_mag(point, (float)members[aperture ? POINT_magap : POINT_magpsf].number,
                     (float)members[aperture ? POINT_sigmagap : POINT_sigmapsf].number, false);
    return isfinite(point->mag + point->mag_err) && (forced ? snr > 0 : !(snr < 0));
}

static bool read_point(const sl_member *document, const origin *from, sl_stored_point *stored)
{
    sl_member members[POINT_MEMBER_COUNT];
    sl_members_pick(document, point_names, POINT_MEMBER_COUNT, members);
    starling_band band;
    if (!isfinite(members[POINT_jd].number) || !sl_member_band(&members[POINT_band], &band))
        return false;

    bool ztf = from->survey == SL_SURVEY_ZTF;
    *stored = (sl_stored_point){
        .point = sl_point_new(members[POINT_jd].number, band,
                              ztf ? members[POINT_programid].integer : SL_PUBLIC_PROGRAM,
                              from->survey, from->kind),
        .flux = from->factor * members[POINT_psfFlux].number,
        .flux_err = from->factor * members[POINT_psfFluxErr].number,
        .ra = members[POINT_ra].number,
        .dec = members[POINT_dec].number,
    };
    sl_point *point = &stored->point;
    if (from->survey == SL_SURVEY_DECAM)
        return read_decam_point(members, point);
    if (ztf && from->kind == SL_KIND_FORCED && !read_forced_flux(members, from->scale, stored))
        return false;
    if (from->kind == SL_KIND_LIMIT) {
        sl_point_set_limit(point, members[POINT_diffmaglim].number);
        return true;
    }
    bool older_name = ztf && members[POINT_snr_psf].kind == SL_MEMBER_ABSENT;
    double snr = members[older_name ? POINT_snr : POINT_snr_psf].number;
    sl_point_set_mag(point, (float)members[POINT_magpsf].number,
                     (float)members[POINT_sigmapsf].number, stored->flux < 0);
    point->state = (uint8_t)state_of(point, snr);
    point->weak = fabs(snr) < SL_STRONG_SNR;
    if (from->kind == SL_KIND_FORCED)
        read_forced_point(members, point);
    return true;
}

/* False if memory runs out. ZTF's fluxes get the `wanted` scale, or else keep their own. */
static bool read_object(const sl_member *object, sl_survey_id survey, sl_flux_scale wanted,
                        sl_stored_history *history)
{
    static const char *const arrays[] = {[SL_KIND_DETECTION] = "prv_candidates",
                                         [SL_KIND_FORCED] = "fp_hists",
                                         [SL_KIND_LIMIT] = "prv_nondetections"};
    sl_flux_scale own = survey == SL_SURVEY_ZTF ? scale_of_object(object) : SL_UNKNOWN_SCALE;
    origin from = {survey, .scale = wanted ? wanted : own, .factor = 1};
    if (own && own != from.scale)
        from.factor = own == SL_FIRST_SCALE ? 1e-6 : 1e6;
    for (; from.kind < SL_COUNT(arrays); from.kind++) {
        sl_member array = sl_member_find(object, arrays[from.kind]);
        bson_iter_t at;
        for (bool any = sl_member_iterate(&array, &at); any && bson_iter_next(&at);) {
            if (!sl_reserve((void *)&history->points, &history->capacity, history->count + 1,
                            sizeof *history->points))
                return false;
            sl_member element = sl_member_at(&at);
            history->count += read_point(&element, &from, &history->points[history->count]);
        }
    }
    return true;
}

/* False if memory runs out. */
static bool read_history(const sl_alert_documents *documents, sl_flux_scale scale, sl_alert *alert,
                         sl_stored_history *history)
{
    history->count = 0;
    bool done = read_object(&documents->object, alert->survey, scale, history) &&
                read_object(&documents->match, sl_other_survey(alert->survey), scale, history) &&
                read_object(&documents->decam_match, SL_SURVEY_DECAM, scale, history);
    for (size_t i = 0; done && i < history->count; i++)
        if (history->points[i].point.state <= SL_POINT_LOW_SNR)
            done = sl_photometry_add(&alert->photometry, history->points[i].point);
    return done;
}

static void read_numbers(const sl_member *document, const sl_survey *survey,
                         sl_candidate *candidate)
{
    sl_member numbers[SL_MAX_FIELDS];
    sl_members_pick(document, survey->field_names, (size_t)survey->field_count, numbers);
    for (int field = 0; field < survey->field_count; field++)
        if (numbers[field].kind == SL_MEMBER_NUMBER)
            sl_candidate_set(candidate, field, numbers[field].number);
}

static void read_designation(const sl_member *document, const char *path, sl_candidate *candidate)
{
    sl_member member = sl_member_find(document, path);
    const char *designation = sl_member_text(&member);
    snprintf(candidate->ssnamenr, sizeof candidate->ssnamenr, "%s", designation ? designation : "");
}

static void read_rubins_asteroid(const sl_member *alert, sl_candidate *candidate)
{
    sl_member orbit = sl_member_find(alert, "ss_source");
    sl_candidate of_orbit = {0};
    read_numbers(&orbit, sl_surveys[SL_SURVEY_RUBIN], &of_orbit);
    for (int field = SL_RUBIN_ephOffset; field < SL_RUBIN_FIELD_COUNT; field++)
        sl_candidate_set(candidate, field, sl_candidate_or_nan(&of_orbit, field));
    for (int i = 0; i < SL_RUBIN_RENAMED; i++) {
        double number = sl_member_find(&orbit, sl_rubin_older_names[i]).number;
        if (isfinite(number))
            sl_candidate_set(candidate, sl_rubin_older_fields[i], number);
    }
    read_designation(&orbit, "designation", candidate);
    candidate->present &= ~(UINT64_C(1) << SL_RUBIN_ssObjectId);
    if (sl_member_find(alert, "ssObjectId").kind != SL_MEMBER_ABSENT)
        sl_candidate_set(candidate, SL_RUBIN_ssObjectId, 1);
}

static starling_status read_candidate(const sl_member *whole, const sl_member *document,
                                      sl_alert *alert, starling_error *err)
{
    sl_candidate *candidate = &alert->candidate;
    read_numbers(document, sl_survey_of(alert), candidate);
    if (!isfinite(sl_candidate_or_nan(candidate, SL_CANDIDATE_jd)))
        return sl_fail(err, STARLING_BAD_INPUT, "bad_alert: candidate.jd is missing");
    enum { ISDIFFPOS, BAND, OTHER_COUNT };
    sl_member others[OTHER_COUNT];
    sl_members_pick(document, (const char *const[]){"isdiffpos", "band"}, OTHER_COUNT, others);
    if (!sl_member_band(&others[BAND], &candidate->band))
        return sl_fail(err, STARLING_BAD_INPUT, "bad_alert: candidate.band is not a band");
    candidate->negative = others[ISDIFFPOS].kind == SL_MEMBER_BOOL && !others[ISDIFFPOS].integer;
    if (alert->survey == SL_SURVEY_RUBIN) {
        read_rubins_asteroid(whole, candidate);
        return STARLING_OK;
    }
    read_designation(document, "ssnamenr", candidate);
    /* The filters take the first byte of a queue element for the programid. */
    double programid = sl_candidate_or_nan(candidate, SL_CANDIDATE_programid);
    if (!(programid >= 0 && programid <= 9 && programid == floor(programid)))
        return sl_fail(err, STARLING_BAD_INPUT, "bad_alert: candidate.programid is not 0 to 9");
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

starling_status sl_stored_alert_read(const sl_alert_documents *documents, sl_survey_id survey,
                                     sl_alert *alert, sl_stored_history *history,
                                     starling_error *err)
{
    const sl_boom_names *names = &sl_surveys[survey]->boom;
    alert->survey = survey;
    if (documents->alert.kind == SL_MEMBER_ABSENT)
        return sl_fail(err, STARLING_BAD_INPUT, "unknown_candid: not in %s", names->alerts);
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
    SL_TRY(read_candidate(&documents->alert, &top[CANDIDATE], alert, err));

    if (documents->object.kind == SL_MEMBER_ABSENT)
        return sl_fail(err, STARLING_BAD_INPUT, "unknown_object: %s is not in %s", object_id,
                       names->objects);
    bool ztf = survey == SL_SURVEY_ZTF;
    if (!read_history(documents, ztf ? sl_flux_scale_of(&top[CANDIDATE]) : SL_UNKNOWN_SCALE, alert,
                      history))
        return sl_out_of_memory(err);
    if (ztf && !has_light_curve(alert))
        return sl_fail(err, STARLING_BAD_INPUT,
                       SL_NO_PHOTOMETRY ": %s has no usable point up to the alert", object_id);
    return STARLING_OK;
}
