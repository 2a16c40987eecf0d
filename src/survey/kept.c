/* A column needs its type before the first packet comes, so that is taken from the surveys' lists.
 */
#include "survey/kept.h"

#include "base/suggest.h"
#include "survey/survey.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_TEXT = 255 };

static const struct {
    const char *word;
    sl_field_type type;
} types[] = {{"bool", SL_FIELD_BOOL},
             {"int", SL_FIELD_INT64},
             {"float", SL_FIELD_DOUBLE},
             {"text", SL_FIELD_TEXT}};

/* Corrects the letter case of a `name` that is found. */
static starling_status find_type(char name[SL_NAME_SIZE], sl_field_type *type, starling_error *err)
{
    sl_suggestion near = {.typed = name};
    char word[SL_NAME_SIZE], nearest[SL_NAME_SIZE + 24] = "";
    for (int survey = 0; survey < SL_SURVEY_COUNT; survey++) {
        const sl_candidate_schema *known = sl_surveys[survey]->candidate_schema;
        const char *lists[] = {known->flags, known->integers, known->numbers, known->texts};
        for (size_t list = 0; list < SL_COUNT(lists); list++)
            for (const char *at = lists[list]; *at; at += strlen(word) + 1) {
                snprintf(word, sizeof word, "%.*s", (int)strcspn(at, " "), at);
                if (strcasecmp(word, name) == 0) {
                    memcpy(name, word, sizeof word);
                    *type = types[list].type;
                    return STARLING_OK;
                }
                near.best = near.best ? nearest : NULL;
                sl_suggestion_offer(&near, word);
                if (near.best == word)
                    snprintf(nearest, sizeof nearest, "; did you mean '%s'?", word);
            }
    }
    return sl_fail(err, STARLING_BAD_ARGUMENT,
                   "no survey's candidate has a field '%s'%s For a broker's own, give its type: "
                   "%s:float, :int, :bool or :text",
                   name, *nearest ? nearest : ".", name);
}

bool sl_can_keep(const char *name)
{
    char copy[SL_NAME_SIZE];
    snprintf(copy, sizeof copy, "%s", name);
    return find_type(copy, &(sl_field_type){0}, NULL) == STARLING_OK;
}

static starling_status add_field(sl_kept *kept, char name[SL_NAME_SIZE], sl_schema *schema,
                                 starling_error *err)
{
    sl_field_type type = SL_FIELD_GROUP;
    char *colon = strchr(name, ':');
    for (size_t i = 0; colon && i < SL_COUNT(types); i++)
        type = strcasecmp(colon + 1, types[i].word) == 0 ? types[i].type : type;
    if (colon && type == SL_FIELD_GROUP)
        return sl_fail(err, STARLING_BAD_ARGUMENT, "%s: the type is float, int, bool or text",
                       name);
    if (colon)
        *colon = '\0';
    else
        SL_TRY(find_type(name, &type, err));
    const sl_field *column = sl_schema_column(schema, name);
    if (column && !colon && !column->is_score)
        schema->fields[column - schema->fields].column_group = NULL;
    if ((column && !colon && !column->is_score) || sl_kept_index(kept, name) >= 0)
        return STARLING_OK;
    if (kept->count == SL_MAX_KEPT)
        return sl_fail(err, STARLING_BAD_ARGUMENT, "more than the limit of %d kept fields",
                       SL_MAX_KEPT);
    memcpy(kept->names[kept->count], name, SL_NAME_SIZE);
    kept->types[kept->count] = type;
    kept->slots[kept->count++] = schema->added_count;
    return sl_schema_add(
        schema, (sl_added_column){name, type, "", "From the packet's candidate", LONGEST_TEXT + 1},
        err);
}

starling_status sl_kept_add(sl_kept *kept, const char *list, sl_schema *schema, starling_error *err)
{
    static const char between[] = ", \t\r\n";
    for (size_t length; *(list += strspn(list, between)); list += length) {
        char name[SL_NAME_SIZE] = "";
        length = strcspn(list, between);
        memcpy(name, list, SL_MIN(length, sizeof name - 1));
        SL_TRY(add_field(kept, name, schema, err));
    }
    return STARLING_OK;
}

bool sl_is_candidate_path(const char *path)
{
    return strcmp(path, "candidate") == 0 || strcmp(path, "diaSource") == 0;
}

int sl_kept_index(const sl_kept *kept, const char *name)
{
    for (int i = 0; kept && i < kept->count; i++)
        if (strcmp(kept->names[i], name) == 0)
            return i;
    return -1;
}

/* Null unless it can be had in that type exactly. */
static sl_value value_of(const sl_avro_value *read, sl_field_type type)
{
    if (type == SL_FIELD_TEXT)
        return (sl_value){.null = read->form != SL_AVRO_TEXT || read->text.size == 0};
    double number = sl_value_number(read);
    if (type == SL_FIELD_DOUBLE)
        return (sl_value){.null = !isfinite(number), .number = number};
    bool whole = read->form == SL_AVRO_REAL && fabs(number) <= 0x1p53 && number == floor(number);
    int64_t integer = whole ? (int64_t)number : read->integer;
    return (sl_value){.null = !whole && read->form != SL_AVRO_INTEGER,
                      .integer = type == SL_FIELD_BOOL ? integer != 0 : integer};
}

/* The alert holds each value, and after it any text with its NUL. */
void sl_kept_read(const sl_kept *kept, sl_avro_cursor cursor, const sl_avro_type *candidate,
                  const int8_t *slots, sl_alert *alert)
{
    sl_avro_value read[SL_MAX_KEPT];
    memset(read, 0, (size_t)kept->count * sizeof *read);
    sl_avro_record(&cursor, candidate, slots, read);
    sl_buffer_clear(&alert->kept);
    for (int i = 0; i < kept->count; i++) {
        sl_value value = value_of(&read[i], kept->types[i]);
        sl_buffer_append(&alert->kept, &value, sizeof value);
        if (kept->types[i] != SL_FIELD_TEXT || value.null)
            continue;
        const char *text = (const char *)read[i].text.data;
        sl_buffer_append(&alert->kept, text,
                         strnlen(text, SL_MIN(read[i].text.size, LONGEST_TEXT)));
        sl_buffer_append(&alert->kept, "", 1);
    }
}

void sl_kept_values(const sl_kept *kept, const sl_alert *alert, sl_value *added)
{
    const char *at = alert->kept.size ? (const char *)alert->kept.data : NULL;
    for (int i = 0; i < kept->count; i++) {
        sl_value *value = &added[kept->slots[i]];
        *value = (sl_value){.null = true};
        if (!at)
            continue;
        memcpy(value, at, sizeof *value);
        at += sizeof *value;
        if (kept->types[i] == SL_FIELD_TEXT && !value->null) {
            value->text = at;
            at += strlen(at) + 1;
        }
    }
}
