#include "survey/ztf/record.h"

#include "codec/stamp.h"
#include "record/photometry.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* A record as it was read, before it is judged. */
typedef struct {
    sl_avro_value top[SL_ZTF_PART_COUNT]; /* its scalars, and the stamps' bytes */
    sl_avro_value candidate[SL_ZTF_CANDIDATE_SLOTS];
    bool too_many_points, out_of_memory;
} packet;

static double number(const sl_avro_value *value)
{
    return value->form == SL_AVRO_INTEGER || value->form == SL_AVRO_REAL ? value->number : NAN;
}

/* A fid or programid, which data frames turn into reals; -1 if it is no small whole number. */
static int64_t code(const sl_avro_value *value)
{
    double real = number(value);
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

static bool history_point(const sl_avro_value *values, sl_point *point)
{
    sl_history_reading reading = {
        .jd = number(&values[SL_ZTF_JD]),
        .fid = code(&values[SL_ZTF_FID]),
        .programid = code(&values[SL_ZTF_PROGRAMID]),
        .magpsf = (float)number(&values[SL_ZTF_MAGPSF]),
        .sigmapsf = (float)number(&values[SL_ZTF_SIGMAPSF]),
        .diffmaglim = (float)number(&values[SL_ZTF_DIFFMAGLIM]),
        .has_isdiffpos = values[SL_ZTF_ISDIFFPOS].form != SL_AVRO_ABSENT,
        .isdiffpos = is_positive(&values[SL_ZTF_ISDIFFPOS]),
    };
    return sl_point_from_history(&reading, point);
}

static bool forced_point(const sl_avro_value *values, sl_point *point)
{
    const sl_avro_value *status = &values[SL_ZTF_PROCSTATUS];
    sl_forced_reading reading = {
        .jd = number(&values[SL_ZTF_JD]),
        .fid = code(&values[SL_ZTF_FID]),
        .programid = code(&values[SL_ZTF_PROGRAMID]),
        .flux = (float)number(&values[SL_ZTF_FLUX]),
        .flux_err = (float)number(&values[SL_ZTF_FLUX_ERR]),
        .magzpsci = (float)number(&values[SL_ZTF_MAGZPSCI]),
        .procstatus_ok =
            (status->text.size == 1 && status->text.data[0] == '0') || code(status) == 0,
    };
    return sl_point_from_forced(&reading, point);
}

/* False if the value is not of the bound record's type, and was skipped. */
static bool read_bound(sl_avro_cursor *cursor, const sl_avro_type *type,
                       const sl_ztf_binding *binding, sl_avro_value *values)
{
    if (type != binding->record) {
        sl_avro_skip(cursor, type);
        return false;
    }
    if (binding->shapes)
        sl_avro_shaped_record(binding->shapes, cursor, type, binding->slots, values);
    else
        sl_avro_record(cursor, type, binding->slots, values);
    return true;
}

static void read_points(sl_avro_cursor *cursor, const sl_avro_type *array,
                        const sl_ztf_binding *binding, bool forced, sl_photometry *photometry,
                        packet *read)
{
    if (array->kind != SL_AVRO_ARRAY || !binding->record || array->items->weightless) {
        sl_avro_skip(cursor, array);
        return;
    }
    for (int64_t count; (count = sl_avro_block(cursor)) > 0;) {
        for (; count > 0 && !cursor->fault; count--) {
            sl_avro_value values[SL_ZTF_POINT_SLOTS];
            for (int slot = 0; slot < SL_ZTF_POINT_SLOTS; slot++)
                values[slot] = (sl_avro_value){0};
            sl_point point;
            if (!read_bound(cursor, sl_avro_branch(cursor, array->items), binding, values) ||
                !(forced ? forced_point(values, &point) : history_point(values, &point)))
                continue;
            if (photometry->count == SL_MAX_PACKET_POINTS)
                read->too_many_points = true;
            else if (!sl_photometry_add(photometry, point))
                read->out_of_memory = true;
        }
    }
}

static void read_top(const sl_ztf_layout *layout, sl_avro_cursor *cursor, sl_photometry *photometry,
                     packet *read)
{
    const sl_avro_type *top = layout->top.record;
    for (size_t i = 0; i < top->count && !cursor->fault; i++) {
        const sl_avro_type *type = sl_avro_field_branch(cursor, &top->members[i]);
        int part = (int)layout->top.slots[i];
        if (part < 0)
            sl_avro_skip(cursor, type);
        else if (part == SL_ZTF_CANDIDATE)
            read_bound(cursor, type, &layout->parts[part], read->candidate);
        else if (part == SL_ZTF_HISTORY || part == SL_ZTF_FORCED)
            read_points(cursor, type, &layout->parts[part], part == SL_ZTF_FORCED, photometry,
                        read);
        else if (type->kind == SL_AVRO_RECORD)
            read_bound(cursor, type, &layout->parts[part], &read->top[part]);
        else
            sl_avro_scalar(cursor, type, &read->top[part]);
    }
}

/* Several surveys began with a copy of ZTF's schema, and give its filter numbers other meanings.
 * Brokers rename the schema and the publisher, so any one sign of ZTF is enough. */
static starling_status check_survey(const sl_ztf_layout *layout, const packet *read,
                                    starling_error *err)
{
    sl_bytes publisher = read->top[SL_ZTF_PUBLISHER].text,
             object = read->top[SL_ZTF_OBJECT_ID].text;
    if (strncmp(layout->top.record->name, "ztf.", 4) == 0 || starts_with(object, "ZTF") ||
        starts_with(publisher, "ZTF") || object.size == 0)
        return STARLING_OK;
    return sl_fail(err, STARLING_BAD_INPUT,
                   "not a ZTF alert but another survey's: its schema is %.100s and its object %.*s",
                   layout->top.record->name, (int)SL_MIN(object.size, 100),
                   (const char *)object.data);
}

static starling_status copy_name(const char *field, sl_bytes text, char name[SL_NAME_SIZE],
                                 starling_error *err)
{
    if (text.size >= SL_NAME_SIZE)
        return sl_fail(err, STARLING_BAD_INPUT, "%s is longer than the limit of %d bytes", field,
                       SL_NAME_SIZE - 1);
    if (memchr(text.data, 0, text.size))
        return sl_fail(err, STARLING_BAD_INPUT, "%s holds a NUL byte", field);
    memcpy(name, text.data, text.size);
    name[text.size] = '\0';
    return STARLING_OK;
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
    if (!isfinite(number(&values[SL_CANDIDATE_jd])))
        return sl_fail(err, STARLING_BAD_INPUT, "the candidate has no finite jd");
    if (!sl_band_from_fid(code(&values[SL_ZTF_CANDIDATE_FID]), &candidate->band))
        return sl_fail(err, STARLING_BAD_INPUT, "the candidate's fid is %g, expected 1, 2 or 3",
                       number(&values[SL_ZTF_CANDIDATE_FID]));
    for (sl_candidate_field field = 0; field < SL_CANDIDATE_FIELD_COUNT; field++)
        if (values[field].form == SL_AVRO_INTEGER || values[field].form == SL_AVRO_REAL)
            sl_candidate_set(candidate, field, as_ztf_wrote(field, &values[field]));
    candidate->negative = !is_positive(&values[SL_ZTF_CANDIDATE_ISDIFFPOS]);
    sl_bytes asteroid = values[SL_ZTF_CANDIDATE_SSNAMENR].text;
    if (asteroid.size == 0 || (asteroid.size == 4 && starts_with(asteroid, "null")))
        return STARLING_OK;
    return copy_name("ssnamenr", asteroid, candidate->ssnamenr, err);
}

static starling_status fill_alert(const packet *read, sl_alert *alert, starling_error *err)
{
    if (read->too_many_points)
        return sl_fail(err, STARLING_BAD_INPUT, "its history is longer than the limit of %d points",
                       SL_MAX_PACKET_POINTS);
    sl_bytes object = read->top[SL_ZTF_OBJECT_ID].text;
    if (object.size == 0)
        return sl_fail(err, STARLING_BAD_INPUT, "it has no objectId");
    SL_TRY(copy_name("objectId", object, alert->object_id, err));
    SL_TRY(fill_candidate(read->candidate, &alert->candidate, err));
    for (int stamp = 0; stamp < SL_STAMP_COUNT; stamp++) {
        sl_bytes gzipped = read->top[SL_ZTF_CUTOUT + stamp].text;
        /* One byte over the limit is enough for the decoder to refuse it. */
        sl_buffer_append(&alert->stamps[stamp], gzipped.data,
                         SL_MIN(gzipped.size, SL_MAX_STAMP_BYTES + 1));
        if (alert->stamps[stamp].failed)
            return sl_out_of_memory(err);
    }
    if (read->out_of_memory ||
        !sl_photometry_add(&alert->photometry, sl_point_from_candidate(&alert->candidate)) ||
        !sl_photometry_merge(&alert->photometry))
        return sl_out_of_memory(err);
    return STARLING_OK;
}

starling_status sl_ztf_record_read(const sl_ztf_layout *layout, const sl_avro_type *root,
                                   sl_avro_cursor *cursor, sl_alert *alert, starling_error *err)
{
    packet read = {0};
    root = sl_avro_branch(cursor, root);
    if (root == layout->top.record)
        read_top(layout, cursor, &alert->photometry, &read);
    else
        sl_avro_skip(cursor, root);
    if (cursor->fault)
        return sl_fail(err, STARLING_BAD_INPUT, "damaged Avro record: %s", cursor->fault);
    SL_TRY(check_survey(layout, &read, err));

    const sl_avro_value *candid = &read.top[SL_ZTF_CANDID];
    if (candid->form != SL_AVRO_INTEGER)
        candid = &read.candidate[SL_ZTF_CANDIDATE_CANDID];
    if (candid->form != SL_AVRO_INTEGER)
        return sl_fail(err, STARLING_BAD_INPUT, "it has no candid that is an integer");
    alert->candid = candid->integer;
    starling_status status = fill_alert(&read, alert, err);
    return status == STARLING_OK ? status : sl_wrap(err, status, "candid %" PRId64, alert->candid);
}
