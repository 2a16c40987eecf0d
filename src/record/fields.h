/* The fields of a result, as every format, the library and the reference page present them. */
#pragma once

#include "record/result.h"

typedef enum {
    SL_FIELD_BOOL,
    SL_FIELD_INT32,
    SL_FIELD_INT64,
    SL_FIELD_FLOAT,
    SL_FIELD_DOUBLE,
    SL_FIELD_TEXT,
    SL_FIELD_BAND,    /* read as text: its letter */
    SL_FIELD_WARNING, /* read as text: SL_UNTRAINED_WARNING */
    SL_FIELD_REASONS, /* read as text: a line for each */
    SL_FIELD_GROUP
} sl_field_type;

#define SL_UNTRAINED_WARNING "untrained networks: the scores mean nothing"

enum { SL_FIELD_NAME_SIZE = 96, SL_MAX_GUARDS = 4 };

/* What a row of results stands for. */
typedef enum { SL_ROWS_ALERTS, SL_ROWS_FITS } sl_row_kind;

typedef struct {
    const char *table;           /* in SQLite */
    const char *key;             /* the column that names a row */
    const char *rows, *contents; /* for messages: "objects", "fits of a table" */
} sl_row_kind_info;

extern const sl_row_kind_info sl_row_kinds[];

/* Columns that --fields switches together. The list ends with one that has no `name`. */
typedef struct {
    const char *name, *description;
    bool off;    /* unless asked for */
    bool yields; /* newer than release 0.1.0, so a user's model may have taken a column's name */
} sl_column_group;

extern const sl_column_group sl_column_groups[];

typedef struct {
    char name[SL_FIELD_NAME_SIZE]; /* its key in JSON and BSON, such as "rate" */
    char path[SL_FIELD_NAME_SIZE]; /* "properties.photstats.g.rising.rate" */
    char flat[SL_FIELD_NAME_SIZE]; /* its column, "g_rising_rate"; empty if it has none */
    sl_field_type type;
    const char *unit, *description;      /* the unit may be empty */
    const sl_column_group *column_group; /* NULL: it is always written */
    bool is_score;
    bool absent;         /* the result file that is being read does not hold it */
    bool is_added;       /* by sl_schema_add */
    int slot;            /* its place in a result's `added`, or else its bit in `unread` */
    bool nan_on_wire;    /* BOOM stores `number`, which may be NaN, where the value is null */
    int members;         /* of a group: how many of the next fields lie within it, at any depth */
    bool nullable;       /* of a group: it is null when absent; others keep their keys */
    size_t offset, size; /* in sl_result */
    int guard_count;
    size_t guards[SL_MAX_GUARDS]; /* offsets of the `present` members that must be true */
} sl_field;

/* Which member of an sl_value a field uses; the others use `text`. */
static inline bool sl_field_is_integer(const sl_field *field)
{
    return field->type == SL_FIELD_BOOL || field->type == SL_FIELD_INT32 ||
           field->type == SL_FIELD_INT64;
}

static inline bool sl_field_is_number(const sl_field *field)
{
    return field->type == SL_FIELD_FLOAT || field->type == SL_FIELD_DOUBLE;
}

/* Its member of sl_result has no value that stands for null. */
static inline bool sl_field_is_never_null(const sl_field *field)
{
    return sl_field_is_integer(field) || field->type == SL_FIELD_BAND;
}

/* The field table, expanded for one set of models. Threads may share it once it is made. */
typedef struct {
    sl_field *fields; /* in order; a group comes before its members */
    int count;
    const sl_field **columns; /* the fields that have a flat name */
    int column_count;
    sl_row_kind kind;
    int added_count;       /* the length of a result's `added` */
    uint64_t also_default; /* a bit for each column group that is on by default, though `off` */
    int model_count;
    char models[SL_MAX_MODELS][SL_NAME_SIZE]; /* the standard ones first */
} sl_schema;

/* Has every column group. `extra_models` names the scores that follow the standard ones. A name
 * that could not be a column is STARLING_BAD_ARGUMENT. */
starling_status sl_schema_new(sl_row_kind kind, const char *const *extra_models, int extra_count,
                              sl_schema **schema, starling_error *err);
void sl_schema_free(sl_schema *schema); /* accepts NULL */

/* Of alerts, with the fields too that only the worker can fill. */
starling_status sl_schema_of_documents(const char *const *extra_models, int extra_count,
                                       sl_schema **schema, starling_error *err);

/* As later BOOM does, gives the fit's keys A_ZTF_r and the like to the magnitudes. The fluxes
 * become A_flux_ZTF_r. Only `name` changes. */
void sl_schema_key_fit_by_magnitudes(sl_schema *schema);
#define SL_KEY_OF_FIT_FLUX "A_flux_ZTF_r"

starling_status sl_schema_copy(const sl_schema *schema, sl_schema **copy, starling_error *err);

/* The next three move the fields, so pointers to them do not last. */

/* Drops the values that `wanted` refuses, and the groups that are then empty. */
void sl_schema_narrow(sl_schema *schema, bool (*wanted)(const sl_field *field, const void *context),
                      const void *context);

/* Narrows to the column groups of a list such as "scores,fit", "all" or "-photstats,+summary",
 * which changes the default. NULL is the default. */
starling_status sl_schema_choose(sl_schema *schema, const char *groups, starling_error *err);

/* A column from elsewhere: a packet, a catalogue or a result file. */
typedef struct {
    const char *name;
    sl_field_type type;             /* BOOL, INT64, DOUBLE or TEXT */
    const char *unit, *description; /* borrowed for the schema's life; may be NULL */
    size_t size;                    /* of its longest text, with the NUL; 0 if not known */
} sl_added_column;

/* The type of added column that holds the values of both. */
static inline sl_field_type sl_wider_type(sl_field_type a, sl_field_type b) { return SL_MAX(a, b); }

/* The narrowest that loses nothing of a cell of text: "007" and an overlong integer stay text. */
sl_field_type sl_type_of_cell(const char *cell);

enum { SL_MAX_RESULT_COLUMNS = 4096 };

/* Appends it. Its name is made one that SQL takes unquoted, and gains _2 if it is taken. */
starling_status sl_schema_add(sl_schema *schema, sl_added_column column, starling_error *err);

/* NULL if there is none. A column's letter case does not matter, as in SQL. */
const sl_field *sl_schema_find(const sl_schema *schema, const char *path);
const sl_field *sl_schema_column(const sl_schema *schema, const char *flat);

/* Only the member that suits the field's type is set. */
struct sl_value {
    bool null;        /* absent, not finite or empty */
    int64_t integer;  /* also a bool */
    double number;    /* a float is widened; NaN if absent */
    const char *text; /* borrowed from the result; not always valid UTF-8; "" if absent */
};

sl_value sl_field_get(const sl_field *field, const sl_result *result);

/* A text value as a column holds it: valid UTF-8, with reasons joined by "; ". */
void sl_column_text(sl_buffer *cell, const sl_field *field, const char *text);

/* A result's `added` with its texts, as one block for free(). NULL if there is none, or no memory.
 */
sl_value *sl_added_copy(const sl_schema *schema, const sl_result *result);

/* Makes every value null that can be, and the others zero. */
void sl_result_blank(const sl_schema *schema, sl_result *result);

/* The same, but integers, flags and bands are null too, until sl_field_set gives them a value. */
void sl_result_unread(const sl_schema *schema, sl_result *result);

/* Stores a value in a blanked result and marks its groups present. A null changes nothing. False
 * if the value does not fit the field. Reasons may be joined by newlines or by "; ". Not for added
 * columns. */
bool sl_field_set(const sl_field *field, sl_result *result, sl_value value);

typedef struct {
    void (*begin)(void *context, const sl_field *group);
    /* Also called, with a null, for a nullable group that is absent. */
    void (*value)(void *context, const sl_field *field, sl_value value);
    void (*end)(void *context, const sl_field *group);
} sl_visitor;

/* Visits the members of `group` in order, or the whole result if `group` is NULL. */
void sl_result_walk(const sl_schema *schema, const sl_field *group, const sl_result *result,
                    const sl_visitor *visitor, void *context);
