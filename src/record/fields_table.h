/* The table that every sl_schema is expanded from. */
#pragma once

#include "record/fields.h"

typedef struct sl_field_row sl_field_row;

/* A list of rows ends with one that has no `name`. */
struct sl_field_row {
    const char
        *name; /* "@" stands for the band; a group named "" lends its members to its parent */
    const char *flat; /* a group's is the prefix of its members'; NULL: no column */
    const char *unit, *description;
    sl_field_type type;
    size_t offset, size; /* within the parent's struct */
    const sl_field_row *members;
    const char *band;
    const char *in;                   /* the name of its column group, which its members inherit */
    const sl_column_group *stored_in; /* in its place, for a row that only documents have */
    bool guarded;                     /* the group's struct starts with `present` */
    size_t only_if; /* one more than the offset in the parent of a bool that must be true; or 0 */
    bool nullable, nan_on_wire;
    bool of_fits;     /* at the top: a table's results have it too */
    bool takes_extra; /* the user's own scores follow this group's members */
};

extern const sl_field_row sl_result_rows[];

/* NULL if there is none. */
const sl_column_group *sl_column_group_named(const char *name, size_t length);

/* Makes `columns` anew from `fields`. */
starling_status sl_schema_list_columns(sl_schema *schema, starling_error *err);

/* sl_schema_new for any table. */
starling_status sl_schema_expand(const sl_field_row *rows, sl_row_kind kind,
                                 const char *const *extra_models, int extra_count,
                                 sl_schema **schema, starling_error *err);
