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
    bool guarded; /* the group's struct starts with `present` */
    bool nullable, nan_on_wire;
    bool of_fits;     /* at the top: a table's results have it too */
    bool takes_extra; /* the user's own scores follow this group's members */
};

extern const sl_field_row sl_result_rows[];

/* sl_schema_new for any table. */
starling_status sl_schema_expand(const sl_field_row *rows, bool fits_only,
                                 const char *const *extra_models, int extra_count,
                                 sl_schema **schema, starling_error *err);
