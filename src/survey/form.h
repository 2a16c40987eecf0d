/* A form is one way in which a survey or a broker lays out an alert. It names the fields that it
 * wants, since brokers reorder them, widen their types and add their own. */
#pragma once

#include "codec/avro_value.h"
#include "record/alert.h"

#include <math.h>

enum {
    SL_FORM_SLOTS = 56,
    SL_FORM_STAMP_SLOT = SL_FORM_SLOTS - SL_STAMP_COUNT, /* in the order of SL_STAMP_SCIENCE */
    SL_FORM_POINT_SLOTS = 8,
    SL_FORM_NEEDS = 4
};

typedef enum {
    SL_ITEM_UNREADABLE,
    SL_ITEM_POINT,
    SL_ITEM_BLANK /* the survey itself marks it as holding no measurement */
} sl_item;

static inline sl_item sl_point_if(bool made) { return made ? SL_ITEM_POINT : SL_ITEM_UNREADABLE; }

/* Makes a point of the fields of one item of an array. */
typedef sl_item sl_point_rule(const sl_avro_value *fields, sl_point *point);

/* The fields wanted of one record, or of each record in an array of points. */
typedef struct {
    const char *path;         /* from the top record, with dots; "" is that record itself */
    const char *const *names; /* names[i] goes to slot first_slot + i */
    int count, first_slot;
    sl_point_rule *point; /* NULL for a record. Points have slots of their own */
} sl_form_part;

#define SL_NAMES(array) .names = (array), .count = (int)SL_COUNT(array)

extern const char *const sl_cutout_fields[SL_STAMP_COUNT]; /* both surveys call them so */

/* A record as it was read, before it is judged. */
typedef struct {
    const char *schema_name;
    sl_avro_value values[SL_FORM_SLOTS];
} sl_form_record;

typedef struct {
    const char *needs[SL_FORM_NEEDS]; /* a schema is of this form if it has all these paths */
    const sl_form_part *parts;        /* up to one with no path */
    /* Completes an alert that has its survey and the arrays' points, and adds its own point. Sets
     * the candid first, so that a failure can name it. */
    starling_status (*fill)(const sl_form_record *record, sl_alert *alert, starling_error *err);
} sl_form;

static inline bool sl_value_is_number(const sl_avro_value *value)
{
    return value->form == SL_AVRO_INTEGER || value->form == SL_AVRO_REAL;
}

static inline double sl_value_number(const sl_avro_value *value)
{
    return sl_value_is_number(value) ? value->number : NAN;
}

/* False unless the value is one of the letters in `bands`. */
bool sl_value_band(const sl_avro_value *value, const char *bands, starling_band *band);

/* Fails, naming `field`, if the text cannot be a name. */
starling_status sl_copy_name(const char *field, sl_bytes text, char name[SL_NAME_SIZE],
                             starling_error *err);

/* Whether the form needs the field at `path`, or one within it. */
bool sl_form_wants(const sl_form *form, const char *path, bool stamps);
