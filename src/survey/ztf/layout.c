#include "survey/ztf/layout.h"

#include <stdlib.h>
#include <string.h>

static const char *const part_names[SL_ZTF_PART_COUNT] = {
    "candid",   "objectId",      "publisher",      "candidate",       "prv_candidates",
    "fp_hists", "cutoutScience", "cutoutTemplate", "cutoutDifference"};

#define QUOTE(name) #name,
static const char *const candidate_names[SL_ZTF_CANDIDATE_SLOTS] = {
    SL_CANDIDATE_FIELDS(QUOTE) "candid", "fid", "isdiffpos", "ssnamenr"};

static const char *const history_names[SL_ZTF_POINT_SLOTS] = {
    "jd", "fid", "programid", "magpsf", "sigmapsf", "diffmaglim", "isdiffpos"};

static const char *const forced_names[SL_ZTF_POINT_SLOTS] = {
    "jd", "fid", "programid", "forcediffimflux", "forcediffimfluxunc", "magzpsci", "procstatus"};

static const char *const cutout_names[] = {"stampData"};

/* `type` itself or its first branch of that kind; NULL if there is none. */
static const sl_avro_type *as_kind(const sl_avro_type *type, sl_avro_kind kind)
{
    for (size_t i = 0; type && type->kind == SL_AVRO_UNION && i < type->count; i++)
        if (type->members[i].type->kind == kind)
            return type->members[i].type;
    return type && type->kind == kind ? type : NULL;
}

static const sl_avro_type *field_type(const sl_ztf_binding *binding, int slot)
{
    for (size_t i = 0; binding->record && i < binding->record->count; i++)
        if (binding->slots[i] == slot)
            return binding->record->members[i].type;
    return NULL;
}

static bool bind_record(sl_ztf_binding *binding, const sl_avro_type *type, const char *const *names,
                        size_t name_count)
{
    const sl_avro_type *record = as_kind(type, SL_AVRO_RECORD);
    if (!record || record->weightless)
        return true;
    binding->slots = malloc(record->count);
    if (!binding->slots)
        return false;
    binding->record = record;
    for (size_t i = 0; i < record->count; i++) {
        binding->slots[i] = -1;
        for (size_t slot = 0; slot < name_count; slot++)
            if (strcmp(record->members[i].name, names[slot]) == 0)
                binding->slots[i] = (int8_t)slot;
    }
    return true;
}

static bool bind_points(sl_ztf_layout *layout, sl_ztf_part part, const char *const *names)
{
    const sl_avro_type *array = as_kind(field_type(&layout->top, (int)part), SL_AVRO_ARRAY);
    if (!array)
        return true;
    sl_ztf_binding *points = &layout->parts[part];
    points->shapes = sl_avro_shapes_new();
    return points->shapes && bind_record(points, array->items, names, SL_ZTF_POINT_SLOTS);
}

static const char *first_lack(const sl_ztf_layout *layout)
{
    const sl_ztf_binding *candidate = &layout->parts[SL_ZTF_CANDIDATE];
    if (!field_type(&layout->top, SL_ZTF_OBJECT_ID))
        return "objectId";
    if (!candidate->record)
        return "candidate";
    if (!field_type(candidate, SL_CANDIDATE_jd))
        return "candidate.jd";
    return field_type(candidate, SL_ZTF_CANDIDATE_FID) ? NULL : "candidate.fid";
}

bool sl_ztf_layout_find(const sl_avro_schema *schema, sl_ztf_layout *layout)
{
    *layout = (sl_ztf_layout){0};
    const sl_ztf_binding *top = &layout->top;
    bool bound =
        bind_record(&layout->top, sl_avro_schema_root(schema), part_names, SL_ZTF_PART_COUNT) &&
        bind_record(&layout->parts[SL_ZTF_CANDIDATE], field_type(top, SL_ZTF_CANDIDATE),
                    candidate_names, SL_ZTF_CANDIDATE_SLOTS) &&
        bind_points(layout, SL_ZTF_HISTORY, history_names) &&
        bind_points(layout, SL_ZTF_FORCED, forced_names);
    for (int part = SL_ZTF_CUTOUT; bound && part < SL_ZTF_PART_COUNT; part++)
        bound = bind_record(&layout->parts[part], field_type(top, part), cutout_names, 1);
    layout->lacks = first_lack(layout);
    return bound;
}

void sl_ztf_layout_free(sl_ztf_layout *layout)
{
    free(layout->top.slots);
    for (int part = 0; part < SL_ZTF_PART_COUNT; part++) {
        free(layout->parts[part].slots);
        free(layout->parts[part].shapes);
    }
    *layout = (sl_ztf_layout){0};
}
