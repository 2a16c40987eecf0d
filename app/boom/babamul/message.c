#include "boom/babamul/message.h"

#include "base/text.h"
#include "boom/babamul/schema.h"
#include "codec/avro_writer.h"
#include "record/photometry.h"
#include "survey/rubin/candidate.h"
#include "survey/ztf/candidate.h"

#include <math.h>

enum { STELLAR, HOSTED, HOSTLESS, UNKNOWN };

/* A category's topic without a match in the other survey, and then with one. */
#define ZTF_TOPICS(category)                                                                       \
    "babamul.ztf.no-lsst-match." category, "babamul.ztf.lsst-match." category
#define LSST_TOPICS(category)                                                                      \
    "babamul.lsst.no-ztf-match." category, "babamul.lsst.ztf-match." category

const char *const sl_babamul_topics[SL_SURVEY_COUNT][SL_BABAMUL_TOPICS + 1] = {
    [SL_SURVEY_ZTF] = {ZTF_TOPICS("stellar"), ZTF_TOPICS("hosted"), ZTF_TOPICS("hostless")},
    [SL_SURVEY_RUBIN] = {LSST_TOPICS("stellar"), LSST_TOPICS("hosted"), LSST_TOPICS("hostless"),
                         LSST_TOPICS("unknown")}};

void sl_babamul_header(sl_survey_id survey, sl_buffer *header)
{
    sl_buffer schema = {0};
    sl_babamul_schema(survey, &schema);
    sl_avro_write_header(header, sl_buffer_string(&schema));
    header->failed |= schema.failed;
    sl_buffer_free(&schema);
}

static int category_of(const sl_alert *alert, const sl_properties *properties)
{
    static const sl_candidate_field scores[] = {SL_CANDIDATE_sgscore1, SL_CANDIDATE_sgscore2,
                                                SL_CANDIDATE_sgscore3};
    if (properties->star || properties->near_brightstar)
        return STELLAR;
    if (alert->survey == SL_SURVEY_RUBIN)
        return !alert->facts.stars_known ? UNKNOWN : alert->facts.near_galaxy ? HOSTED : HOSTLESS;
    const sl_candidate *candidate = &alert->candidate;
    for (size_t i = 0; i < SL_COUNT(scores); i++) {
        float score = (float)candidate->values[scores[i]];
        if (sl_candidate_has(candidate, scores[i]) && score >= 0 && score <= 0.5f)
            return HOSTED;
    }
    return HOSTLESS;
}

static void write_text(sl_buffer *out, const char *text)
{
    size_t size = strlen(text);
    sl_avro_write_long(out, (int64_t)size);
    sl_buffer_utf8(out, text, size);
}

static bool holds(const sl_member *member, sl_babamul_type type)
{
    starling_band band;
    switch (type) {
    case SL_BABAMUL_STRING:
        return sl_member_text(member) != NULL;
    case SL_BABAMUL_BOOLEAN:
        return member->kind == SL_MEMBER_BOOL;
    case SL_BABAMUL_BAND:
        return sl_member_band(member, &band);
    case SL_BABAMUL_INT:
        return member->number >= INT32_MIN && member->number <= INT32_MAX;
    default:
        return member->kind == SL_MEMBER_NUMBER;
    }
}

static void write_member(sl_buffer *out, const sl_member *member, sl_babamul_type type)
{
    starling_band band;
    if (type == SL_BABAMUL_FLOAT)
        sl_avro_write_float(out, (float)member->number);
    else if (type == SL_BABAMUL_DOUBLE)
        sl_avro_write_double(out, member->number);
    else if (type == SL_BABAMUL_STRING)
        write_text(out, sl_member_text(member));
    else if (type == SL_BABAMUL_BOOLEAN)
        sl_avro_write_boolean(out, member->integer != 0);
    else if (type == SL_BABAMUL_BAND && sl_member_band(member, &band))
        sl_avro_write_long(out, band);
    else
        sl_avro_write_long(out, member->integer);
}

static starling_status write_candidate(sl_buffer *out, const sl_babamul_candidate *record,
                                       const sl_member *alert, starling_error *err)
{
    sl_member candidate = sl_member_find(alert, "candidate");
    sl_member members[SL_BABAMUL_MOST_FIELDS];
    sl_members_pick(&candidate, record->names, record->count, members);
    for (size_t i = 0; i < record->count; i++) {
        const sl_babamul_field *field = &record->fields[i];
        bool present = holds(&members[i], field->type);
        if (field->required && !present)
            return sl_fail(err, STARLING_BAD_INPUT, "candidate.%s is missing", record->names[i]);
        if (field->required || sl_avro_write_optional(out, present))
            write_member(out, &members[i], field->type);
    }
    return STARLING_OK;
}

static bool is_sent(const sl_stored_point *stored, sl_survey_id survey, sl_point_kind kind)
{
    if (stored->point.survey != survey || stored->point.kind != kind ||
        stored->point.programid != SL_PUBLIC_PROGRAM || isnan(stored->flux_err))
        return false;
    return kind != SL_KIND_DETECTION ||
           !(isnan(stored->flux) || isnan(stored->ra) || isnan(stored->dec));
}

static void write_point(sl_buffer *out, const sl_stored_point *stored)
{
    bool detection = stored->point.kind == SL_KIND_DETECTION;
    sl_avro_write_double(out, stored->point.jd);
    if (detection ||
        (stored->point.kind != SL_KIND_LIMIT && sl_avro_write_optional(out, !isnan(stored->flux))))
        sl_avro_write_double(out, stored->flux);
    sl_avro_write_double(out, stored->flux_err);
    sl_avro_write_long(out, stored->point.band);
    if (detection) {
        sl_avro_write_double(out, stored->ra);
        sl_avro_write_double(out, stored->dec);
    }
}

static void write_points(sl_buffer *out, const sl_stored_history *history, sl_survey_id survey,
                         sl_point_kind kind)
{
    int64_t count = 0;
    for (size_t i = 0; i < history->count; i++)
        count += is_sent(&history->points[i], survey, kind);
    if (count > 0)
        sl_avro_write_long(out, count);
    for (size_t i = 0; i < history->count; i++)
        if (is_sent(&history->points[i], survey, kind))
            write_point(out, &history->points[i]);
    sl_avro_write_long(out, 0);
}

static void write_rate(sl_buffer *out, const sl_rate *rate)
{
    if (!sl_avro_write_optional(out, rate->present))
        return;
    sl_avro_write_float(out, rate->rate);
    sl_avro_write_float(out, rate->rate_error);
    sl_avro_write_float(out, rate->red_chi2);
    sl_avro_write_long(out, rate->nb_data);
    sl_avro_write_float(out, rate->dt);
}

static void write_photstats(sl_buffer *out, const sl_photstats *stats)
{
    for (const sl_band_stats *band = stats->bands; band < stats->bands + SL_BOOM_BAND_COUNT;
         band++) {
        if (!sl_avro_write_optional(out, band->present))
            continue;
        sl_avro_write_double(out, band->peak_jd);
        sl_avro_write_float(out, band->peak_mag);
        sl_avro_write_float(out, band->peak_mag_err);
        sl_avro_write_float(out, band->dt);
        write_rate(out, &band->rising);
        write_rate(out, &band->fading);
    }
}

static void write_sso(sl_buffer *out, const sl_sso *sso)
{
    sl_avro_write_boolean(out, sso->is_sso);
    if (sl_avro_write_optional(out, sso->designation[0] != '\0'))
        write_text(out, sso->designation);
    if (sl_avro_write_optional(out, !isnan(sso->separation_arcsec)))
        sl_avro_write_float(out, sso->separation_arcsec);
    if (sl_avro_write_optional(out, !isnan(sso->predicted_mag)))
        sl_avro_write_float(out, sso->predicted_mag);
    if (sl_avro_write_optional(out, sso->source[0] != '\0'))
        write_text(out, sso->source);
}

static void write_lsst_properties(sl_buffer *out, const sl_properties *properties)
{
    sl_avro_write_boolean(out, properties->rock);
    sl_avro_write_boolean(out, properties->stationary);
    if (sl_avro_write_optional(out, properties->stars_known))
        sl_avro_write_boolean(out, properties->star);
    if (sl_avro_write_optional(out, properties->stars_known))
        sl_avro_write_boolean(out, properties->near_brightstar);
    write_photstats(out, &properties->photstats);
    write_photstats(out, &properties->multisurvey_photstats);
}

static void write_ztf_properties(sl_buffer *out, const sl_properties *properties)
{
    sl_avro_write_boolean(out, properties->rock);
    sl_avro_write_boolean(out, properties->star);
    sl_avro_write_boolean(out, properties->near_brightstar);
    sl_avro_write_boolean(out, properties->stationary);
    write_photstats(out, &properties->photstats);
    sl_avro_write_optional(out, true);
    write_photstats(out, &properties->multisurvey_photstats);
    sl_avro_write_optional(out, true);
    write_sso(out, &properties->sso);
}

/* A ZTF object counts only if the public has seen it. */
static bool has_match(const sl_stored_alert *input, sl_survey_id survey)
{
    sl_member id = sl_member_find(&input->documents->match, "_id");
    if (survey == input->alert->survey || !sl_member_text(&id))
        return false;
    bool seen = survey != SL_SURVEY_ZTF;
    for (size_t i = 0; !seen && i < input->history->count; i++)
        seen = is_sent(&input->history->points[i], survey, SL_KIND_DETECTION);
    return seen;
}

/* Returns whether there is one. */
static bool write_match(sl_buffer *out, const sl_stored_alert *input, sl_survey_id survey)
{
    if (!sl_avro_write_optional(out, has_match(input, survey)))
        return false;
    const sl_member *match = &input->documents->match;
    sl_member id = sl_member_find(match, "_id");
    write_text(out, sl_member_text(&id));
    /* GeoJSON's longitude is the right ascension less 180 degrees. */
    sl_member position = sl_member_find(match, "coordinates.radec_geojson.coordinates");
    sl_avro_write_double(out, sl_member_find(&position, "0").number + 180);
    sl_avro_write_double(out, sl_member_find(&position, "1").number);
    write_points(out, input->history, survey, SL_KIND_DETECTION);
    write_points(out, input->history, survey, SL_KIND_LIMIT);
    write_points(out, input->history, survey, SL_KIND_FORCED);
    return true;
}

static bool is_public_and_real(const sl_stored_alert *input)
{
    const sl_candidate *candidate = &input->alert->candidate;
    if (input->alert->survey == SL_SURVEY_RUBIN)
        return !sl_member_find(&input->documents->alert, "candidate.pixelFlags").integer &&
               !(sl_candidate_or_nan(candidate, SL_RUBIN_reliability) < 0);
    return candidate->values[SL_CANDIDATE_programid] == SL_PUBLIC_PROGRAM &&
           (float)sl_candidate_or_nan(candidate, SL_CANDIDATE_drb) >= 0.2f;
}

starling_status sl_babamul_encode(const sl_stored_alert *input, sl_buffer *record, int *topic,
                                  starling_error *err)
{
    const sl_alert *alert = input->alert;
    if (!is_public_and_real(input))
        return STARLING_OK;
    if (!sl_light_curves_build(input->curves, alert, true))
        return sl_out_of_memory(err);
    sl_properties properties;
    sl_properties_compute(alert, input->curves, input->rules, &properties);
    if (properties.rock)
        return STARLING_OK;

    sl_avro_write_long(record, alert->candid);
    write_text(record, alert->object_id);
    starling_status status = write_candidate(record, &sl_babamul_candidates[alert->survey],
                                             &input->documents->alert, err);
    if (status != STARLING_OK) {
        sl_buffer_clear(record);
        return status;
    }
    bool ztf = alert->survey == SL_SURVEY_ZTF;
    write_points(record, input->history, alert->survey, SL_KIND_DETECTION);
    if (ztf)
        write_points(record, input->history, alert->survey, SL_KIND_LIMIT);
    write_points(record, input->history, alert->survey, SL_KIND_FORCED);
    (ztf ? write_ztf_properties : write_lsst_properties)(record, &properties);
    bool matched = write_match(record, input, SL_SURVEY_ZTF);
    matched |= write_match(record, input, SL_SURVEY_RUBIN);
    *topic = 2 * category_of(alert, &properties) + matched;
    return record->failed ? sl_out_of_memory(err) : STARLING_OK;
}
