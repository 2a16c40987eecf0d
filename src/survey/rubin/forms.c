#include "survey/rubin/forms.h"

#include "base/text.h"
#include "survey/babamul.h"
#include "survey/nanojansky.h"
#include "survey/rubin/candidate.h"

#include <inttypes.h>
#include <stdio.h>

/* A record's slots: each of the candidate's numbers, and then these. */
enum {
    SOURCE_ID = SL_RUBIN_FIELD_COUNT,
    OBJECT_ID,
    MJD,
    BAND,
    OUTER_OBJECT_ID, /* the diaObject's */
    DESIGNATION,
    OLDER_NUMBERS /* sl_rubin_older_names */
};

#define QUOTE(name) #name,
static const char *const time_names[] = {"jd"};
static const char *const place_names[] = {"ra", "dec"};
static const char *const flux_names[] = {SL_RUBIN_SOURCE_FIELDS(QUOTE)};
static const char *const source_names[] = {"diaSourceId", "diaObjectId", "midpointMjdTai", "band"};
static const char *const object_names[] = {SL_RUBIN_OBJECT_FIELDS(QUOTE)};
static const char *const object_id_names[] = {"diaObjectId"};
static const char *const orbit_names[] = {SL_RUBIN_ORBIT_FIELDS(QUOTE)};
static const char *const designation_names[] = {"designation"};

enum { POINT_MJD, POINT_FLUX, POINT_FLUX_ERR, POINT_BAND };
static const char *const point_names[] = {"midpointMjdTai", "psfFlux", "psfFluxErr", "band"};

static bool read_point(const sl_avro_value *fields, sl_point_kind kind, sl_point *point)
{
    starling_band band;
    if (!sl_value_band(&fields[POINT_BAND], SL_RUBIN_BANDS, &band))
        return false;
    *point = sl_point_new(sl_rubin_jd(sl_value_number(&fields[POINT_MJD])), band, SL_PUBLIC_PROGRAM,
                          SL_SURVEY_RUBIN, kind);
    return sl_point_set_nanojansky(point, (float)sl_value_number(&fields[POINT_FLUX]),
                                   (float)sl_value_number(&fields[POINT_FLUX_ERR]));
}

static sl_item detection(const sl_avro_value *fields, sl_point *point)
{
    return sl_point_if(read_point(fields, SL_KIND_DETECTION, point));
}

static sl_item forced(const sl_avro_value *fields, sl_point *point)
{
    return sl_point_if(read_point(fields, SL_KIND_FORCED, point));
}

/* Sets 0 if there is none. Ids pass 2^53, so one that a data frame has made a real is refused. */
static starling_status read_id(const char *name, const sl_avro_value *value, int64_t *id,
                               starling_error *err)
{
    *id = value->integer;
    if (value->form == SL_AVRO_REAL && !isnan(value->number) && value->number != 0)
        return sl_fail(err, STARLING_BAD_INPUT,
                       "its %s is a floating-point number, which has lost the last digits", name);
    char digits[SL_NAME_SIZE];
    if (value->text.size && (sl_copy_name(name, value->text, digits, NULL) != STARLING_OK ||
                             !sl_parse_integer(digits, id)))
        return sl_fail(err, STARLING_BAD_INPUT, "its %s is not an integer", name);
    return STARLING_OK;
}

static starling_status name_object(const sl_avro_value *values, sl_alert *alert,
                                   starling_error *err)
{
    int64_t object, asteroid;
    SL_TRY(read_id("ssObjectId", &values[SL_RUBIN_ssObjectId], &asteroid, err));
    SL_TRY(read_id("diaObjectId", &values[OBJECT_ID], &object, err));
    if (!object)
        SL_TRY(read_id("diaObjectId", &values[OUTER_OBJECT_ID], &object, err));
    if (!object && !asteroid)
        return sl_fail(err, STARLING_BAD_INPUT, "it has neither a diaObjectId nor an ssObjectId");
    snprintf(alert->object_id, sizeof alert->object_id, "%s%" PRId64, object ? "" : "sso",
             object ? object : asteroid);
    if (!asteroid)
        return STARLING_OK;
    sl_candidate_set(&alert->candidate, SL_RUBIN_ssObjectId, (double)asteroid);
    return sl_copy_name("designation", values[DESIGNATION].text, alert->candidate.ssnamenr, err);
}

static void set_if_finite(sl_candidate *candidate, sl_candidate_field field, double number)
{
    if (isfinite(number))
        sl_candidate_set(candidate, field, number);
}

static starling_status fill(const sl_form_record *record, sl_alert *alert, starling_error *err)
{
    const sl_avro_value *values = record->values;
    sl_candidate *candidate = &alert->candidate;
    int64_t candid;
    SL_TRY(read_id("diaSourceId", &values[SOURCE_ID], &candid, err));
    if (values[SOURCE_ID].form == SL_AVRO_ABSENT)
        return sl_fail(err, STARLING_BAD_INPUT, "it has no diaSourceId");
    alert->candid = candid;
    SL_TRY(name_object(values, alert, err));
    if (!sl_value_band(&values[BAND], SL_RUBIN_BANDS, &candidate->band))
        return sl_fail(err, STARLING_BAD_INPUT, "its source's band is none of " SL_RUBIN_BANDS);

    /* A Babamul message's own jd replaces this one: its history has the same to the last bit. */
    set_if_finite(candidate, SL_CANDIDATE_jd, sl_rubin_jd(sl_value_number(&values[MJD])));
    for (size_t i = 0; i < SL_COUNT(sl_rubin_older_fields); i++)
        set_if_finite(candidate, sl_rubin_older_fields[i],
                      sl_value_number(&values[OLDER_NUMBERS + i]));
    for (sl_candidate_field field = 0; field < SL_RUBIN_FIELD_COUNT; field++)
        if (field != SL_RUBIN_ssObjectId)
            set_if_finite(candidate, field, sl_value_number(&values[field]));
    return sl_rubin_add_own_point(alert, err);
}

/* clang-format off */
#define SOURCE_PARTS(path)                                                                         \
    {path, SL_NAMES(place_names), SL_CANDIDATE_ra},                                                \
    {path, SL_NAMES(flux_names), SL_RUBIN_psfFlux},                                                \
    {path, SL_NAMES(source_names), SOURCE_ID}
#define ORBIT_PARTS(path)                                                                          \
    {path, SL_NAMES(orbit_names), SL_RUBIN_ephOffset},                                             \
    {path, SL_NAMES(sl_rubin_older_names), OLDER_NUMBERS},                                                  \
    {path, SL_NAMES(designation_names), DESIGNATION}

static const sl_form_part packet_parts[] = {
    SOURCE_PARTS("diaSource"),
    ORBIT_PARTS("ssSource"),
    {"diaObject", SL_NAMES(object_names), SL_RUBIN_firstDiaSourceMjdTai},
    {"diaObject", SL_NAMES(object_id_names), OUTER_OBJECT_ID},
    {"prvDiaSources", SL_NAMES(point_names), .point = detection},
    {"prvDiaForcedSources", SL_NAMES(point_names), .point = forced},
    {"", SL_NAMES(sl_cutout_fields), SL_FORM_STAMP_SLOT},
    {0}};

static const sl_form_part babamul_parts[] = {
    SOURCE_PARTS("candidate"),
    {"candidate", SL_NAMES(time_names), SL_CANDIDATE_jd},
    SL_BABAMUL_POINTS("", rubin),
    SL_BABAMUL_POINTS("survey_matches.ztf.", ztf),
    {0}};

static const sl_form_part light_parts[] = {SOURCE_PARTS(""), ORBIT_PARTS(""), {0}};
/* clang-format on */

static const sl_form packet = {
    {"diaSource", "diaSource.diaSourceId", "diaSource.midpointMjdTai", "diaSource.psfFlux"},
    packet_parts,
    fill};
static const sl_form babamul = {
    {"candidate.diaSourceId", "candidate.psfFlux"}, babamul_parts, fill};
static const sl_form light = {{"diaSourceId", "midpointMjdTai", "psfFlux"}, light_parts, fill};

const sl_form *const sl_rubin_forms[] = {&packet, &babamul, &light, NULL};
