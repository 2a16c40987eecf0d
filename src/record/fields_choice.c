/* A schema with fewer columns than the field table, or with more. */
#include "record/fields_table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"

static void find_columns(sl_schema *schema)
{
    schema->column_count = 0;
    for (int i = 0; i < schema->count; i++)
        if (schema->fields[i].flat[0])
            schema->columns[schema->column_count++] = &schema->fields[i];
}

starling_status sl_schema_list_columns(sl_schema *schema, starling_error *err)
{
    free((void *)schema->columns);
    schema->column_count = 0;
    schema->columns = (const sl_field **)calloc((size_t)schema->count + 1, sizeof(sl_field *));
    if (!schema->columns)
        return sl_out_of_memory(err);
    find_columns(schema);
    return STARLING_OK;
}

starling_status sl_schema_copy(const sl_schema *schema, sl_schema **copy, starling_error *err)
{
    sl_schema *made = malloc(sizeof *made);
    if (!made)
        return sl_out_of_memory(err);
    *made = *schema;
    made->fields = calloc((size_t)schema->count + 1, sizeof(sl_field));
    made->columns = (const sl_field **)calloc((size_t)schema->count + 1, sizeof(sl_field *));
    if (!made->fields || !made->columns) {
        sl_schema_free(made);
        return sl_out_of_memory(err);
    }
    memcpy(made->fields, schema->fields, (size_t)schema->count * sizeof(sl_field));
    for (int i = 0; i < schema->column_count; i++)
        made->columns[i] = made->fields + (schema->columns[i] - schema->fields);
    *copy = made;
    return STARLING_OK;
}

typedef struct {
    sl_field *fields;
    int kept;
    bool (*wanted)(const sl_field *field, const void *context);
    const void *context;
} narrowing;

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the table */
static void narrow(narrowing *state, int from, int end)
{
    for (int next; from < end; from = next) {
        int at = state->kept++;
        sl_field *field = memmove(&state->fields[at], &state->fields[from], sizeof(sl_field));
        next = from + 1 + field->members;
        narrow(state, from + 1, next);
        field->members = state->kept - at - 1;
        if (field->type == SL_FIELD_GROUP ? !field->members : !state->wanted(field, state->context))
            state->kept--;
    }
}

void sl_schema_narrow(sl_schema *schema, bool (*wanted)(const sl_field *field, const void *context),
                      const void *context)
{
    narrowing state = {schema->fields, 0, wanted, context};
    narrow(&state, 0, schema->count);
    schema->count = state.kept;
    find_columns(schema);
}

static bool is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && strncasecmp(text, word, length) == 0;
}

const sl_column_group *sl_column_group_named(const char *name, size_t length)
{
    const sl_column_group *group = sl_column_groups;
    while (group->name && !is_word(name, length, group->name))
        group++;
    return group->name ? group : NULL;
}

/* A bit for each column group that a word stands for. */
static uint64_t groups_named(const sl_schema *schema, const char *word, size_t length)
{
    uint64_t bits = is_word(word, length, "default") ? schema->also_default : 0;
    for (int i = 0; sl_column_groups[i].name; i++)
        if (is_word(word, length, sl_column_groups[i].name) || is_word(word, length, "all") ||
            (is_word(word, length, "default") && !sl_column_groups[i].off))
            bits |= UINT64_C(1) << i;
    return bits;
}

static starling_status refuse_group(const char *word, size_t length, starling_error *err)
{
    sl_buffer names = {0};
    for (const sl_column_group *group = sl_column_groups; group->name; group++)
        sl_buffer_printf(&names, "%s, ", group->name);
    sl_error_set(err, STARLING_BAD_ARGUMENT,
                 "no group of columns is named \"%.*s\": choose from %sdefault and all",
                 (int)SL_MIN(length, 40), word, sl_buffer_string(&names));
    sl_buffer_free(&names);
    return STARLING_BAD_ARGUMENT;
}

static bool is_chosen(const sl_field *field, const void *bits)
{
    return !field->column_group ||
           *(const uint64_t *)bits >> (field->column_group - sl_column_groups) & 1;
}

starling_status sl_schema_choose(sl_schema *schema, const char *groups, starling_error *err)
{
    static const char between[] = ", \t";
    const char *word = groups ? groups + strspn(groups, between) : "default";
    if (!*word)
        return refuse_group(word, 0, err);
    uint64_t bits = strchr("+-", *word) ? groups_named(schema, "default", strlen("default")) : 0;
    /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): strspn stops at the NUL */
    for (size_t length; *word; word += length + strspn(word + length, between)) {
        bool drops = *word == '-';
        word += drops || *word == '+';
        length = strcspn(word, between);
        uint64_t named = groups_named(schema, word, length);
        if (!named)
            return refuse_group(word, length, err);
        bits = drops ? bits & ~named : bits | named;
    }
    sl_schema_narrow(schema, is_chosen, &bits);
    return STARLING_OK;
}

void sl_schema_key_fit_by_magnitudes(sl_schema *schema)
{
    static const char *const renamings[][2] = {{"A_ZTF_", "A_flux_ZTF_"},
                                               {"A_mag_ZTF_", "A_ZTF_"},
                                               {"extra_sigma_ZTF_", "extra_sigma_flux_ZTF_"},
                                               {"extra_sigma_mag_ZTF_", "extra_sigma_ZTF_"}};
    static const char group[] = "villar_fit.";
    for (sl_field *field = schema->fields; field < schema->fields + schema->count; field++) {
        if (strncmp(field->path, group, strlen(group)) != 0)
            continue;
        const char *key = field->path + strlen(group);
        for (size_t i = 0; i < SL_COUNT(renamings); i++)
            if (strncmp(key, renamings[i][0], strlen(renamings[i][0])) == 0)
                stpcpy(stpcpy(field->name, renamings[i][1]), key + strlen(renamings[i][0]));
    }
}

sl_field_type sl_type_of_cell(const char *cell)
{
    const char *digits = cell + (*cell == '-' || *cell == '+'), *at = digits;
    int points = 0;
    for (; (*at >= '0' && *at <= '9') || *at == '.'; at++)
        points += *at == '.';
    int64_t integer;
    if (!*at && points == 1 && at - digits > 1)
        return SL_FIELD_DOUBLE;
    if (!*at && !points)
        return (digits[0] != '0' || !digits[1]) && sl_parse_integer(cell, &integer) ? SL_FIELD_INT64
                                                                                    : SL_FIELD_TEXT;
    char *end;
    sl_strtod(cell, &end);
    return *end || strpbrk(cell, "xX") ? SL_FIELD_TEXT : SL_FIELD_DOUBLE;
}

static bool is_name_byte(char byte)
{
    return byte == '_' || (byte >= '0' && byte <= '9') ||
           ((byte | 32) >= 'a' && (byte | 32) <= 'z');
}

/* "Disc. Mag/Flux (AB)" becomes Disc_Mag_Flux_AB. */
static size_t plain_name(const char *text, char name[SL_FIELD_NAME_SIZE])
{
    enum { LONGEST = 62 }; /* with a number after it, it still fits a FITS card */
    size_t length = 0;
    for (bool gap = false; *text && length < LONGEST - 1; text++) {
        if (is_name_byte(*text)) {
            if (length ? gap && name[length - 1] != '_' : *text <= '9')
                name[length++] = '_';
            name[length++] = *text;
        }
        gap = !is_name_byte(*text);
    }
    name[length] = '\0';
    return length ? length : (size_t)snprintf(name, SL_FIELD_NAME_SIZE, "column");
}

/* SQLite gives each row `run` and `rowid` too. */
static bool is_taken(const sl_schema *schema, const char *name)
{
    return sl_schema_column(schema, name) || sl_schema_find(schema, name) ||
           strcasecmp(name, "run") == 0 || strcasecmp(name, "rowid") == 0;
}

starling_status sl_schema_add(sl_schema *schema, sl_added_column column, starling_error *err)
{
    if (schema->column_count >= SL_MAX_RESULT_COLUMNS)
        return sl_fail(err, STARLING_BAD_INPUT, "more than the limit of %d columns",
                       SL_MAX_RESULT_COLUMNS);
    sl_field field = {.type = column.type,
                      .unit = column.unit ? column.unit : "",
                      .description = column.description ? column.description : "",
                      .size = column.size,
                      .is_added = true,
                      .slot = schema->added_count};
    size_t length = plain_name(column.name, field.flat);
    /* After a few tries the number jumps, so that a thousand equal names are quick too. */
    for (int number = 2; is_taken(schema, field.flat); number += number == 9 ? schema->count : 1)
        snprintf(field.flat + length, sizeof field.flat - length, "_%d", number);
    memcpy(field.name, field.flat, sizeof field.name);
    memcpy(field.path, field.flat, sizeof field.path);
    sl_field *fields = realloc(schema->fields, ((size_t)schema->count + 1) * sizeof *fields);
    if (!fields)
        return sl_out_of_memory(err);
    schema->fields = fields;
    fields[schema->count++] = field;
    schema->added_count++;
    return sl_schema_list_columns(schema, err);
}
