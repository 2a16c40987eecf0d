#include "select/names.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "select/expression.h"

static const char between[] = ", \t\r\n";

static bool next_word(const char **list, char word[SL_FIELD_NAME_SIZE])
{
    *list += strspn(*list, between);
    size_t length = strcspn(*list, between);
    snprintf(word, SL_FIELD_NAME_SIZE, "%.*s", (int)length, *list);
    *list += length;
    return length > 0;
}

starling_status sl_sort_keys_parse(const sl_schema *schema, const char *list,
                                   sl_sort_key keys[SL_MAX_SORT_KEYS], int *count,
                                   starling_error *err)
{
    *count = 0;
    for (char word[SL_FIELD_NAME_SIZE]; next_word(&list, word);) {
        bool down = strcasecmp(word, "desc") == 0;
        if (*count && (down || strcasecmp(word, "asc") == 0)) {
            keys[*count - 1].descending = down;
            continue;
        }
        const char *name = word + (*word == '-' || *word == '+');
        const sl_field *column = sl_schema_column(schema, name);
        if (!column || column->absent)
            return sl_refuse_column(schema, name, err);
        if (*count == SL_MAX_SORT_KEYS)
            return sl_fail(err, STARLING_BAD_ARGUMENT, "more than the limit of %d columns",
                           SL_MAX_SORT_KEYS);
        keys[(*count)++] = (sl_sort_key){column, *word == '-'};
    }
    return STARLING_OK;
}

static bool fits_pattern(const sl_field *field, const char *pattern)
{
    return !field->absent && field->flat[0] && fnmatch(pattern, field->flat, FNM_CASEFOLD) == 0;
}

static bool is_listed(const sl_field *field, const void *names)
{
    const char *list = names;
    for (char word[SL_FIELD_NAME_SIZE]; next_word(&list, word);)
        if (fits_pattern(field, word))
            return true;
    return false;
}

starling_status sl_schema_pick(sl_schema *schema, const char *list, bool lenient,
                               starling_error *err)
{
    char word[SL_FIELD_NAME_SIZE];
    for (const char *rest = list; !lenient && next_word(&rest, word);) {
        int at = 0;
        while (at < schema->column_count && !fits_pattern(schema->columns[at], word))
            at++;
        if (at == schema->column_count)
            return sl_refuse_column(schema, word, err);
    }
    sl_schema_narrow(schema, is_listed, list);
    const sl_field **columns = schema->columns;
    for (int placed = 0; next_word(&list, word);)
        for (int at = placed; at < schema->column_count; at++)
            if (fits_pattern(columns[at], word)) {
                const sl_field *column = columns[at];
                memmove((void *)(columns + placed + 1), (void *)(columns + placed),
                        (size_t)(at - placed) * sizeof(sl_field *));
                columns[placed++] = column;
            }
    return schema->column_count ? STARLING_OK
                                : sl_fail(err, STARLING_BAD_ARGUMENT, "no column is named");
}
