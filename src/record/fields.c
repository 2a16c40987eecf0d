/* Reads, writes and walks a result through its fields. */
#include "record/fields.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "record/photometry.h"

static bool is_present(const sl_field *field, const sl_result *result)
{
    for (int i = 0; i < field->guard_count; i++)
        if (!*(const bool *)((const char *)result + field->guards[i]))
            return false;
    if (field->is_added)
        return result->added && !result->added[field->slot].null;
    return !sl_field_is_never_null(field) ||
           !(result->unread[field->slot / 8] >> field->slot % 8 & 1);
}

static sl_value number_value(double number)
{
    return (sl_value){.null = !isfinite(number), .number = number};
}

static sl_value text_value(const char *text)
{
    return (sl_value){.null = text[0] == '\0', .text = text};
}

sl_value sl_field_get(const sl_field *field, const sl_result *result)
{
    if (!is_present(field, result))
        return (sl_value){.null = true, .number = NAN, .text = ""};
    if (field->is_added)
        return result->added[field->slot];
    const void *at = (const char *)result + field->offset;
    switch (field->type) {
    case SL_FIELD_BOOL:
        return (sl_value){.integer = *(const bool *)at};
    case SL_FIELD_INT32:
        return (sl_value){.integer = *(const int32_t *)at};
    case SL_FIELD_INT64:
        return (sl_value){.integer = *(const int64_t *)at};
    case SL_FIELD_FLOAT:
        return number_value((double)*(const float *)at);
    case SL_FIELD_DOUBLE:
        return number_value(*(const double *)at);
    case SL_FIELD_TEXT:
        return text_value(at);
    case SL_FIELD_BAND:
        return text_value(sl_band_names[*(const starling_band *)at]);
    case SL_FIELD_WARNING:
        return text_value(*(const bool *)at ? SL_UNTRAINED_WARNING : "");
    case SL_FIELD_REASONS:
        return text_value(((const sl_reasons *)at)->text);
    case SL_FIELD_GROUP:
        break;
    }
    return (sl_value){0};
}

void sl_column_text(sl_buffer *cell, const sl_field *field, const char *text)
{
    while (*text) {
        size_t length = strcspn(text, field->type == SL_FIELD_REASONS ? "\n" : "");
        sl_buffer_utf8(cell, text, length);
        text += length + (text[length] != '\0');
        if (*text)
            sl_buffer_text(cell, "; ");
    }
}

sl_value *sl_added_copy(const sl_schema *schema, const sl_result *result)
{
    if (!result->added || !schema->added_count)
        return NULL;
    size_t size = (size_t)schema->added_count * sizeof(sl_value);
    for (int i = 0; i < schema->added_count; i++)
        size += result->added[i].text ? strlen(result->added[i].text) + 1 : 0;
    sl_value *copy = malloc(size);
    if (!copy)
        return NULL;
    char *texts = (char *)(copy + schema->added_count);
    for (int i = 0; i < schema->added_count; i++) {
        copy[i] = result->added[i];
        if (copy[i].text) {
            copy[i].text = texts;
            texts = stpcpy(texts, result->added[i].text) + 1;
        }
    }
    return copy;
}

void sl_result_blank(const sl_schema *schema, sl_result *result)
{
    memset(result, 0, sizeof *result);
    for (int model = 0; model < SL_MAX_MODELS; model++)
        result->scores[model] = NAN;
    for (int i = 0; i < schema->count; i++) {
        void *at = (char *)result + schema->fields[i].offset;
        if (schema->fields[i].is_added)
            continue;
        if (schema->fields[i].type == SL_FIELD_FLOAT)
            *(float *)at = NAN;
        else if (schema->fields[i].type == SL_FIELD_DOUBLE)
            *(double *)at = NAN;
    }
}

void sl_result_unread(const sl_schema *schema, sl_result *result)
{
    sl_result_blank(schema, result);
    memset(result->unread, 0xff, sizeof result->unread);
}

/* The bit of the reason that `line` starts with, or 0. */
static uint32_t reason_bit(const char *line)
{
    for (int kind = 0; kind < SL_REASON_COUNT; kind++) {
        size_t length = strlen(sl_reason_names[kind]);
        if (strncmp(line, sl_reason_names[kind], length) == 0 && line[length] == ':')
            return 1u << kind;
    }
    return 0;
}

static void set_reasons(sl_reasons *reasons, const char *text)
{
    size_t length = 0;
    reasons->kinds = reason_bit(text);
    for (; *text && length + 1 < sizeof reasons->text; text++) {
        bool joint = text[0] == ';' && text[1] == ' ' && reason_bit(text + 2);
        text += joint;
        reasons->text[length++] = *(joint ? "\n" : text);
        if (joint || *text == '\n')
            reasons->kinds |= reason_bit(text + 1);
    }
    reasons->text[length] = '\0';
}

bool sl_field_set(const sl_field *field, sl_result *result, sl_value value)
{
    if (value.null)
        return true;
    for (int i = 0; i < field->guard_count; i++)
        *(bool *)((char *)result + field->guards[i]) = true;
    if (sl_field_is_never_null(field))
        result->unread[field->slot / 8] &= ~(1u << field->slot % 8);
    void *at = (char *)result + field->offset;
    switch (field->type) {
    case SL_FIELD_BOOL:
        *(bool *)at = value.integer != 0;
        return value.integer == 0 || value.integer == 1;
    case SL_FIELD_INT32:
        *(int32_t *)at = (int32_t)value.integer;
        return *(int32_t *)at == value.integer;
    case SL_FIELD_INT64:
        *(int64_t *)at = value.integer;
        break;
    case SL_FIELD_FLOAT:
        *(float *)at = (float)value.number;
        break;
    case SL_FIELD_DOUBLE:
        *(double *)at = value.number;
        break;
    case SL_FIELD_TEXT:
        if (strlen(value.text) >= field->size)
            return false;
        memcpy(at, value.text, strlen(value.text) + 1);
        break;
    case SL_FIELD_BAND:
        return sl_band_from_name(value.text, at);
    case SL_FIELD_WARNING:
        *(bool *)at = strstr(value.text, SL_UNTRAINED_WARNING) != NULL;
        break;
    case SL_FIELD_REASONS:
        set_reasons(at, value.text);
        break;
    case SL_FIELD_GROUP:
        break;
    }
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the table */
void sl_result_walk(const sl_schema *schema, const sl_field *group, const sl_result *result,
                    const sl_visitor *visitor, void *context)
{
    const sl_field *field = group ? group + 1 : schema->fields;
    const sl_field *end = field + (group ? group->members : schema->count);
    for (; field < end; field += 1 + field->members) {
        sl_value value = sl_field_get(field, result);
        if (field->type != SL_FIELD_GROUP || (field->nullable && value.null)) {
            visitor->value(context, field, value);
            continue;
        }
        visitor->begin(context, field);
        sl_result_walk(schema, field, result, visitor, context);
        visitor->end(context, field);
    }
}
