#include "survey/layout.h"

#include "codec/avro_shapes.h"
#include "codec/stamp.h"
#include "record/photometry.h"
#include "survey/survey.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PATH_SIZE = 128 }; /* no form has a longer one */

/* One record of the schema, and what becomes of each of its fields. */
typedef struct binding {
    const sl_avro_type *record;
    int8_t *slots;          /* -1: not wanted */
    struct binding **inner; /* for each field that is a part or leads to one; NULL if none does */
    sl_point_rule *point;   /* set if the record is an array's item */
    sl_avro_shapes *shapes;
    int8_t *kept_slots; /* of the candidate, if any of its fields are kept */
} binding;

struct sl_layout {
    const sl_avro_type *root;
    sl_survey_id survey;
    const sl_form *form;
    const sl_kept *kept;
    binding *top;
};

/* `type` itself or its first branch of that kind; NULL if there is none. */
static const sl_avro_type *as_kind(const sl_avro_type *type, sl_avro_kind kind)
{
    for (size_t i = 0; type && type->kind == SL_AVRO_UNION && i < type->count; i++)
        if (type->members[i].type->kind == kind)
            return type->members[i].type;
    return type && type->kind == kind ? type : NULL;
}

/* The record that a value of `type` is, or is an array of; NULL if neither. */
static const sl_avro_type *record_in(const sl_avro_type *type)
{
    const sl_avro_type *array = as_kind(type, SL_AVRO_ARRAY);
    return as_kind(array ? array->items : type, SL_AVRO_RECORD);
}

static bool has_path(const sl_avro_type *record, const char *path)
{
    size_t length = strcspn(path, ".");
    for (size_t i = 0; record && i < record->count; i++) {
        const sl_avro_member *field = &record->members[i];
        if (strncmp(field->name, path, length) == 0 && field->name[length] == '\0')
            return !path[length] || has_path(record_in(field->type), path + length + 1);
    }
    return false;
}

/* How many of the form's needs the record meets before the first that it does not. */
static int needs_met(const sl_form *form, const sl_avro_type *record)
{
    int met = 0;
    while (met < SL_FORM_NEEDS && form->needs[met] && has_path(record, form->needs[met]))
        met++;
    return met < SL_FORM_NEEDS && form->needs[met] ? met : SL_FORM_NEEDS;
}

static starling_status choose_form(const sl_avro_type *top, sl_layout *layout, starling_error *err)
{
    const char *lack = "";
    int most = -1;
    for (int survey = 0; survey < SL_SURVEY_COUNT; survey++) {
        for (const sl_form *const *form = sl_surveys[survey]->forms; *form; form++) {
            int met = needs_met(*form, top);
            if (met == SL_FORM_NEEDS) {
                layout->survey = (sl_survey_id)survey;
                layout->form = *form;
                return STARLING_OK;
            }
            if (met > most) {
                most = met;
                lack = (*form)->needs[met];
            }
        }
    }
    return sl_fail(err, STARLING_BAD_INPUT,
                   "not a ZTF or Rubin alert, perhaps another survey's: its schema%s%.100s has "
                   "no %s",
                   top ? " " : "", top ? top->name : "", lack);
}

static void unbind(binding *bound)
{
    if (!bound)
        return;
    for (size_t i = 0; bound->inner && i < bound->record->count; i++)
        unbind(bound->inner[i]);
    free((void *)bound->inner);
    free(bound->slots);
    free(bound->kept_slots);
    free(bound->shapes);
    free(bound);
}

static void give_slots(binding *bound, const sl_form_part *part)
{
    bound->point = part->point;
    for (size_t i = 0; i < bound->record->count; i++)
        for (int name = 0; name < part->count; name++)
            if (strcmp(bound->record->members[i].name, part->names[name]) == 0)
                bound->slots[i] = (int8_t)(part->first_slot + name);
}

/* False if memory runs out. Either way `*result` is to be freed. */
static bool bind(const sl_form *form, const sl_avro_type *record, const char *path,
                 binding **result)
{
    binding *bound = *result = calloc(1, sizeof *bound);
    if (!bound || !(bound->slots = malloc(record->count)))
        return false;
    bound->record = record;
    memset(bound->slots, -1, record->count);
    for (const sl_form_part *part = form->parts; part->path; part++)
        if (strcmp(part->path, path) == 0)
            give_slots(bound, part);
    if (bound->point)
        return (bound->shapes = sl_avro_shapes_new()) != NULL;

    for (size_t i = 0; i < record->count; i++) {
        const sl_avro_type *within = record_in(record->members[i].type);
        char deeper[PATH_SIZE];
        snprintf(deeper, sizeof deeper, "%s%s%s", path, *path ? "." : "", record->members[i].name);
        if (!within || within->weightless || !*deeper || !sl_form_wants(form, deeper, true))
            continue;
        if (!bound->inner && !(bound->inner = (binding **)calloc(record->count, sizeof(binding *))))
            return false;
        if (!bind(form, within, deeper, &bound->inner[i]))
            return false;
    }
    return true;
}

static bool bind_kept(const sl_kept *kept, const binding *top)
{
    for (size_t i = 0; kept && kept->count && top->inner && i < top->record->count; i++) {
        binding *candidate = top->inner[i];
        if (!candidate || !sl_is_candidate_path(top->record->members[i].name))
            continue;
        if (!(candidate->kept_slots = malloc(candidate->record->count)))
            return false;
        for (size_t field = 0; field < candidate->record->count; field++)
            candidate->kept_slots[field] =
                (int8_t)sl_kept_index(kept, candidate->record->members[field].name);
    }
    return true;
}

starling_status sl_layout_new(const sl_avro_schema *schema, const sl_kept *kept, sl_layout **layout,
                              starling_error *err)
{
    sl_layout found = {.root = sl_avro_schema_root(schema), .kept = kept};
    const sl_avro_type *top = as_kind(found.root, SL_AVRO_RECORD);
    SL_TRY(choose_form(top, &found, err));
    if (!bind(found.form, top, "", &found.top) || !bind_kept(kept, found.top) ||
        !(*layout = malloc(sizeof found))) {
        unbind(found.top);
        return sl_out_of_memory(err);
    }
    **layout = found;
    return STARLING_OK;
}

void sl_layout_free(sl_layout *layout)
{
    if (layout)
        unbind(layout->top);
    free(layout);
}

typedef struct {
    sl_avro_cursor *cursor;
    sl_alert *alert;
    const sl_kept *kept;
    sl_form_record record;
    bool too_many_points, out_of_memory;
} reading;

static void read_point(const binding *bound, const sl_avro_type *type, reading *read)
{
    sl_avro_value fields[SL_FORM_POINT_SLOTS];
    for (int slot = 0; slot < SL_FORM_POINT_SLOTS; slot++)
        fields[slot] = (sl_avro_value){0};
    if (type == bound->record)
        sl_avro_shaped_record(bound->shapes, read->cursor, type, bound->slots, fields);
    else
        sl_avro_skip(read->cursor, type);
    sl_point point;
    sl_item item = bound->point(fields, &point);
    if (item != SL_ITEM_POINT || !isfinite(point.jd))
        read->alert->unread_points += item != SL_ITEM_BLANK;
    else if (read->alert->photometry.count == SL_MAX_PACKET_POINTS)
        read->too_many_points = true;
    else if (!sl_photometry_add(&read->alert->photometry, point))
        read->out_of_memory = true;
}

static void read_record(const binding *bound, reading *read)
{
    sl_avro_cursor *cursor = read->cursor;
    if (bound->kept_slots)
        sl_kept_read(read->kept, *cursor, bound->record, bound->kept_slots, read->alert);
    if (!bound->inner) {
        sl_avro_record(cursor, bound->record, bound->slots, read->record.values);
        return;
    }
    for (size_t i = 0; i < bound->record->count && !cursor->fault; i++) {
        const sl_avro_type *type = sl_avro_field_branch(cursor, &bound->record->members[i]);
        const binding *inner = bound->inner[i];
        if (inner && inner->point && type->kind == SL_AVRO_ARRAY && !type->items->weightless) {
            for (int64_t count; (count = sl_avro_block(cursor)) > 0;)
                for (; count > 0 && !cursor->fault; count--)
                    read_point(inner, sl_avro_branch(cursor, type->items), read);
        } else if (inner && !inner->point && type == inner->record) {
            read_record(inner, read);
        } else if (bound->slots[i] >= 0) {
            sl_avro_scalar(cursor, type, &read->record.values[bound->slots[i]]);
        } else {
            sl_avro_skip(cursor, type);
        }
    }
}

static bool keeps_stamps(const sl_layout *layout, bool all_stamps)
{
    return all_stamps || sl_surveys[layout->survey]->features;
}

bool sl_layout_wants(const sl_layout *layout, const char *path, bool all_stamps)
{
    const char *dot = strrchr(path, '.');
    char parent[PATH_SIZE];
    snprintf(parent, sizeof parent, "%.*s", dot ? (int)(dot - path) : 0, path);
    if (dot && sl_is_candidate_path(parent) && sl_kept_index(layout->kept, dot + 1) >= 0)
        return true;
    return sl_form_wants(layout->form, path, keeps_stamps(layout, all_stamps));
}

static starling_status take_stamps(const sl_avro_value *values, sl_alert *alert,
                                   starling_error *err)
{
    for (int stamp = 0; stamp < SL_STAMP_COUNT; stamp++) {
        sl_bytes bytes = values[SL_FORM_STAMP_SLOT + stamp].text;
        /* One byte over the limit is enough for the decoder to refuse it. */
        sl_buffer_append(&alert->stamps[stamp], bytes.data,
                         SL_MIN(bytes.size, SL_MAX_STAMP_BYTES + 1));
        if (alert->stamps[stamp].failed)
            return sl_out_of_memory(err);
    }
    return STARLING_OK;
}

static starling_status finish(const sl_form *form, const reading *read, starling_error *err)
{
    SL_TRY(form->fill(&read->record, read->alert, err));
    if (read->too_many_points)
        return sl_fail(err, STARLING_BAD_INPUT, "its history is longer than the limit of %d points",
                       SL_MAX_PACKET_POINTS);
    if (read->out_of_memory || read->alert->kept.failed ||
        !sl_photometry_merge(&read->alert->photometry))
        return sl_out_of_memory(err);
    return STARLING_OK;
}

starling_status sl_layout_read(const sl_layout *layout, sl_avro_cursor *cursor, bool all_stamps,
                               sl_alert *alert, starling_error *err)
{
    reading read = {cursor, alert, layout->kept, .record = {layout->top->record->name}};
    const sl_avro_type *root = sl_avro_branch(cursor, layout->root);
    if (root == layout->top->record)
        read_record(layout->top, &read);
    else
        sl_avro_skip(cursor, root);
    if (cursor->fault)
        return sl_fail(err, STARLING_BAD_INPUT, "damaged Avro record: %s", cursor->fault);
    alert->survey = layout->survey;
    starling_status status = finish(layout->form, &read, err);
    if (status == STARLING_OK && keeps_stamps(layout, all_stamps))
        status = take_stamps(read.record.values, alert, err);
    if (status != STARLING_OK && alert->candid)
        sl_error_prefix(err, "candid %" PRId64, alert->candid);
    return status;
}
