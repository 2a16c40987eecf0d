#include "boom/babamul/message.h"

#include "base/text.h"
#include "boom/babamul/schema.h"
#include "codec/avro_writer.h"
#include "record/photometry.h"
#include "survey/survey.h"
#include "survey/ztf/candidate.h"

#include <math.h>

enum { STELLAR, HOSTED, HOSTLESS, CATEGORIES };

const char *const sl_babamul_topics[SL_BABAMUL_TOPICS] = {
    "babamul.ztf.no-lsst-match.stellar",  "babamul.ztf.no-lsst-match.hosted",
    "babamul.ztf.no-lsst-match.hostless", "babamul.ztf.lsst-match.stellar",
    "babamul.ztf.lsst-match.hosted",      "babamul.ztf.lsst-match.hostless",
};

void sl_babamul_header(sl_buffer *header)
{
    sl_buffer schema = {0};
    sl_babamul_schema(&schema);
    sl_avro_write_header(header, sl_buffer_string(&schema));
    header->failed |= schema.failed;
    sl_buffer_free(&schema);
}

static int category_of(const sl_candidate *candidate, const sl_properties *properties)
{
    static const sl_candidate_field scores[] = {SL_CANDIDATE_sgscore1, SL_CANDIDATE_sgscore2,
                                                SL_CANDIDATE_sgscore3};
    if (properties->star || properties->near_brightstar)
        return STELLAR;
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

static starling_status write_candidate(sl_buffer *out, const sl_member *alert, starling_error *err)
{
    sl_member candidate = sl_member_find(alert, "candidate");
    sl_member members[SL_BABAMUL_CANDIDATE_FIELDS];
    sl_members_pick(&candidate, sl_babamul_candidate_names, SL_COUNT(members), members);
    for (size_t i = 0; i < SL_COUNT(members); i++) {
        const sl_babamul_field *field = &sl_babamul_candidate_fields[i];
        bool present = holds(&members[i], field->type);
        if (field->required && !present)
            return sl_fail(err, STARLING_BAD_INPUT, "candidate.%s is missing",
                           sl_babamul_candidate_names[i]);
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

static void write_properties(sl_buffer *out, const sl_properties *properties)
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

/* Returns whether there is an LSST match. */
static bool write_matches(sl_buffer *out, const sl_stored_alert *input)
{
    const sl_member *lsst = &input->documents->lsst_object;
    sl_member id = sl_member_find(lsst, "_id");
    sl_avro_write_optional(out, false); /* a ZTF alert has no match in ZTF */
    if (!sl_avro_write_optional(out, sl_member_text(&id) != NULL))
        return false;
    write_text(out, sl_member_text(&id));
    /* GeoJSON's longitude is the right ascension less 180 degrees. */
    sl_member position = sl_member_find(lsst, "coordinates.radec_geojson.coordinates");
    sl_avro_write_double(out, sl_member_find(&position, "0").number + 180);
    sl_avro_write_double(out, sl_member_find(&position, "1").number);
    write_points(out, input->history, SL_SURVEY_RUBIN, SL_KIND_DETECTION);
    sl_avro_write_long(out, 0); /* LSST has no non-detections */
    write_points(out, input->history, SL_SURVEY_RUBIN, SL_KIND_FORCED);
    return true;
}

static bool is_public_and_real(const sl_candidate *candidate)
{
    return candidate->values[SL_CANDIDATE_programid] == SL_PUBLIC_PROGRAM &&
           sl_candidate_has(candidate, SL_CANDIDATE_drb) &&
           (float)candidate->values[SL_CANDIDATE_drb] >= 0.2f;
}

starling_status sl_babamul_encode(const sl_stored_alert *input, sl_buffer *record, int *topic,
                                  starling_error *err)
{
    const sl_alert *alert = input->alert;
    if (!is_public_and_real(&alert->candidate))
        return STARLING_OK;
    if (!sl_light_curves_build(input->curves, alert, true))
        return sl_out_of_memory(err);
    sl_properties properties;
    sl_properties_compute(alert, input->curves, NULL, &properties);
    if (properties.rock)
        return STARLING_OK;

    sl_avro_write_long(record, alert->candid);
    write_text(record, alert->object_id);
    starling_status status = write_candidate(record, &input->documents->alert, err);
    if (status != STARLING_OK) {
        sl_buffer_clear(record);
        return status;
    }
    write_points(record, input->history, SL_SURVEY_ZTF, SL_KIND_DETECTION);
    write_points(record, input->history, SL_SURVEY_ZTF, SL_KIND_LIMIT);
    write_points(record, input->history, SL_SURVEY_ZTF, SL_KIND_FORCED);
    write_properties(record, &properties);
    bool matched = write_matches(record, input);
    *topic = (matched ? CATEGORIES : 0) + category_of(&alert->candidate, &properties);
    return record->failed ? sl_out_of_memory(err) : STARLING_OK;
}
