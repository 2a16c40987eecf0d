#include "survey/ztf/forms.h"

#include "survey/babamul.h"
#include "survey/ztf/points.h"

#include <assert.h>
#include <string.h>

/* A record's slots: each of the candidate's numbers, and then these. */
enum { OWN_CANDID = SL_ZTF_FIELD_COUNT, FID, ISDIFFPOS, SSNAMENR, CANDID, OBJECT_ID, PUBLISHER };
static_assert(+PUBLISHER < +SL_FORM_STAMP_SLOT, "a record has a slot for every field");

#define QUOTE(name) #name,
static const char *const candidate_names[] = {SL_ZTF_FIELDS(QUOTE) "candid", "fid", "isdiffpos",
                                              "ssnamenr"};
static const char *const top_names[] = {"candid", "objectId", "publisher"};
static const char *const stamp_names[] = {"stampData"};

/* A point's slots: three that both kinds have, then those of history or of forced photometry. */
enum { POINT_JD, POINT_FID, POINT_PROGRAMID, POINT_OWN };
enum { POINT_MAGPSF = POINT_OWN, POINT_SIGMAPSF, POINT_DIFFMAGLIM, POINT_ISDIFFPOS };
enum { POINT_FLUX = POINT_OWN, POINT_FLUX_ERR, POINT_MAGZPSCI, POINT_PROCSTATUS, POINT_LIMIT };

static const char *const history_names[] = {"jd",       "fid",        "programid", "magpsf",
                                            "sigmapsf", "diffmaglim", "isdiffpos"};
static const char *const forced_names[] = {
    "jd",       "fid",        "programid", "forcediffimflux", "forcediffimfluxunc",
    "magzpsci", "procstatus", "diffmaglim"};

/* A fid or programid, which data frames turn into reals; -1 if it is no small whole number. */
static int64_t code(const sl_avro_value *value)
{
    double real = sl_value_number(value);
    return real >= 0 && real <= INT32_MAX && real == (int32_t)real ? (int64_t)real : -1;
}

static bool is_positive(const sl_avro_value *value)
{
    return value->form == SL_AVRO_TEXT ? sl_isdiffpos_is_true(value->text) : code(value) == 1;
}

static bool starts_with(sl_bytes text, const char *prefix)
{
    return text.size >= strlen(prefix) &&
           strncasecmp((const char *)text.data, prefix, strlen(prefix)) == 0;
}

static sl_item history_point(const sl_avro_value *values, sl_point *point)
{
    sl_history_reading reading = {
        .jd = sl_value_number(&values[POINT_JD]),
        .fid = code(&values[POINT_FID]),
        .programid = code(&values[POINT_PROGRAMID]),
        .magpsf = (float)sl_value_number(&values[POINT_MAGPSF]),
        .sigmapsf = (float)sl_value_number(&values[POINT_SIGMAPSF]),
        .diffmaglim = (float)sl_value_number(&values[POINT_DIFFMAGLIM]),
        .has_isdiffpos = values[POINT_ISDIFFPOS].form != SL_AVRO_ABSENT,
        .isdiffpos = is_positive(&values[POINT_ISDIFFPOS]),
    };
    return sl_point_if(sl_point_from_history(&reading, point));
}

static sl_item forced_point(const sl_avro_value *values, sl_point *point)
{
    const sl_avro_value *status = &values[POINT_PROCSTATUS];
    sl_forced_reading reading = {
        .jd = sl_value_number(&values[POINT_JD]),
        .fid = code(&values[POINT_FID]),
        .programid = code(&values[POINT_PROGRAMID]),
        .flux = (float)sl_value_number(&values[POINT_FLUX]),
        .flux_err = (float)sl_value_number(&values[POINT_FLUX_ERR]),
        .magzpsci = (float)sl_value_number(&values[POINT_MAGZPSCI]),
        .diffmaglim = (float)sl_value_number(&values[POINT_LIMIT]),
        .procstatus_ok =
            (status->text.size == 1 && status->text.data[0] == '0') || code(status) == 0,
    };
    if (reading.flux_err == SL_FORCED_NO_VALUE)
        return SL_ITEM_BLANK;
    return sl_point_if(sl_point_from_forced(&reading, point));
}

/* Several surveys began with a copy of ZTF's schema, and give its filter numbers other meanings.
 * Brokers rename the schema and the publisher, so any one sign of ZTF is enough. */
static starling_status check_survey(const sl_form_record *record, starling_error *err)
{
    sl_bytes publisher = record->values[PUBLISHER].text, object = record->values[OBJECT_ID].text;
    if (strncmp(record->schema_name, "ztf.", 4) == 0 || starts_with(object, "ZTF") ||
        starts_with(publisher, "ZTF") || object.size == 0)
        return STARLING_OK;
    return sl_fail(err, STARLING_BAD_INPUT,
                   "not a ZTF alert but another survey's: its schema is %.100s and its object %.*s",
                   record->schema_name, (int)SL_MIN(object.size, 100), (const char *)object.data);
}

/* Some brokers widen ZTF's float32 fields by way of decimal text. Rounding undoes that. */
static double as_ztf_wrote(sl_candidate_field field, const sl_avro_value *value)
{
    bool wide = value->form == SL_AVRO_INTEGER || field == SL_CANDIDATE_jd ||
                field == SL_CANDIDATE_ra || field == SL_CANDIDATE_dec ||
                field == SL_CANDIDATE_jdstarthist || field == SL_CANDIDATE_scorr;
    return wide ? value->number : (double)(float)value->number;
}

static starling_status fill_candidate(const sl_avro_value *values, sl_candidate *candidate,
                                      starling_error *err)
{
    if (!isfinite(sl_value_number(&values[SL_CANDIDATE_jd])))
        return sl_fail(err, STARLING_BAD_INPUT, "the candidate has no finite jd");
    if (!sl_band_from_fid(code(&values[FID]), &candidate->band))
        return sl_fail(err, STARLING_BAD_INPUT, "the candidate's fid is %g, expected 1, 2 or 3",
                       sl_value_number(&values[FID]));
    for (sl_candidate_field field = 0; field < SL_ZTF_FIELD_COUNT; field++)
        if (sl_value_is_number(&values[field]))
            sl_candidate_set(candidate, field, as_ztf_wrote(field, &values[field]));
    candidate->negative = !is_positive(&values[ISDIFFPOS]);
    sl_bytes asteroid = values[SSNAMENR].text;
    if (asteroid.size == 0 || (asteroid.size == 4 && starts_with(asteroid, "null")))
        return STARLING_OK;
    return sl_copy_name("ssnamenr", asteroid, candidate->ssnamenr, err);
}

static starling_status fill(const sl_form_record *record, sl_alert *alert, starling_error *err)
{
    const sl_avro_value *values = record->values;
    SL_TRY(check_survey(record, err));
    const sl_avro_value *candid =
        &values[values[CANDID].form == SL_AVRO_INTEGER ? CANDID : OWN_CANDID];
    if (candid->form != SL_AVRO_INTEGER)
        return sl_fail(err, STARLING_BAD_INPUT, "it has no candid that is an integer");
    alert->candid = candid->integer;
    if (values[OBJECT_ID].text.size == 0)
        return sl_fail(err, STARLING_BAD_INPUT, "it has no objectId");
    SL_TRY(sl_copy_name("objectId", values[OBJECT_ID].text, alert->object_id, err));
    SL_TRY(fill_candidate(values, &alert->candidate, err));
    if (!sl_photometry_add(&alert->photometry, sl_point_from_candidate(&alert->candidate)))
        return sl_out_of_memory(err);
    return STARLING_OK;
}

/* A light transfer may leave out the sign, which is then taken as positive. */
static starling_status fill_light(const sl_form_record *record, sl_alert *alert,
                                  starling_error *err)
{
    sl_form_record whole = *record;
    if (whole.values[ISDIFFPOS].form == SL_AVRO_ABSENT)
        whole.values[ISDIFFPOS] = (sl_avro_value){SL_AVRO_INTEGER, .integer = 1, .number = 1};
    return fill(&whole, alert, err);
}

static const sl_form_part packet_parts[] = {
    {"", SL_NAMES(top_names), CANDID},
    {"candidate", SL_NAMES(candidate_names)},
    {"prv_candidates", SL_NAMES(history_names), .point = history_point},
    {"fp_hists", SL_NAMES(forced_names), .point = forced_point},
    /* A cutout is a record, or only its bytes. */
    {"", SL_NAMES(sl_cutout_fields), SL_FORM_STAMP_SLOT},
    {"cutoutScience", SL_NAMES(stamp_names), SL_FORM_STAMP_SLOT + SL_STAMP_SCIENCE},
    {"cutoutTemplate", SL_NAMES(stamp_names), SL_FORM_STAMP_SLOT + SL_STAMP_TEMPLATE},
    {"cutoutDifference", SL_NAMES(stamp_names), SL_FORM_STAMP_SLOT + SL_STAMP_DIFFERENCE},
    {0}};

static const sl_form_part babamul_parts[] = {{"", SL_NAMES(top_names), CANDID},
                                             {"candidate", SL_NAMES(candidate_names)},
                                             SL_BABAMUL_POINTS("", ztf),
                                             SL_BABAMUL_POINTS("survey_matches.lsst.", rubin),
                                             {0}};

static const sl_form_part light_parts[] = {
    {"", SL_NAMES(candidate_names)}, {"", SL_NAMES(top_names), CANDID}, {0}};

static const sl_form babamul = {
    {"objectId", "candidate.jd", "candidate.fid", "survey_matches"}, babamul_parts, fill};
static const sl_form packet = {
    {"objectId", "candidate", "candidate.jd", "candidate.fid"}, packet_parts, fill};
static const sl_form light = {{"objectId", "jd", "fid", "magpsf"}, light_parts, fill_light};

const sl_form *const sl_ztf_forms[] = {&babamul, &packet, &light, NULL};
