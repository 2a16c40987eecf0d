#include "table/photometry/choice.h"

#include "base/text.h"
#include "table/photometry/bands.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    char key[SL_COLUMN_NAME_SIZE], value[SL_COLUMN_NAME_SIZE];
    const char *text; /* as it was written */
    int length;
    bool whole;
} pair;

static bool copy_trimmed(char into[SL_COLUMN_NAME_SIZE], const char *text, const char *end)
{
    while (text < end && *text == ' ')
        text++;
    while (end > text && end[-1] == ' ')
        end--;
    snprintf(into, SL_COLUMN_NAME_SIZE, "%.*s", (int)(end - text), text);
    return end - text < SL_COLUMN_NAME_SIZE;
}

/* Takes "key=value" and its comma off `*text`. */
static starling_status next_pair(const char **text, const char *option, pair *found,
                                 starling_error *err)
{
    const char *start = *text, *end = start + strcspn(start, ",");
    const char *equals = memchr(start, '=', (size_t)(end - start));
    *found = (pair){.text = start, .length = (int)(end - start), .whole = equals != NULL};
    *text = end + (*end == ',');
    if (equals &&
        !(copy_trimmed(found->key, start, equals) && copy_trimmed(found->value, equals + 1, end)))
        return sl_fail(err, STARLING_BAD_ARGUMENT, "%s: a name is over the limit of %d bytes",
                       option, SL_COLUMN_NAME_SIZE - 1);
    return STARLING_OK;
}

static sl_role role_called(const char *key)
{
    char word[SL_WORD_SIZE], own[SL_WORD_SIZE];
    sl_name_simplify(key, word);
    sl_role role = 0;
    for (; role < SL_ROLE_COUNT; role++) {
        sl_name_simplify(sl_role_table[role].key, own);
        if (strcmp(word, own) == 0 ||
            (role <= SL_ROLE_BAND && sl_word_position(word, sl_role_table[role].names) >= 0))
            break;
    }
    return role;
}

starling_status sl_column_choice_parse(sl_column_choice *choice, const char *text,
                                       starling_error *err)
{
    for (pair found; *text;) {
        SL_TRY(next_pair(&text, "columns", &found, err));
        sl_role role = role_called(found.key);
        if (role == SL_ROLE_COUNT)
            return sl_fail(err, STARLING_BAD_ARGUMENT,
                           "columns: '%.*s' is not ROLE=NAME with one of the roles id, time, band, "
                           "mag, mag_err, flux, flux_err, zp, isdiffpos, magsys, limit, is_limit, "
                           "status and detected",
                           found.length, found.text);
        memcpy(choice->names[role], found.value, SL_COLUMN_NAME_SIZE);
        choice->given[role] = true;
    }
    return STARLING_OK;
}

starling_status sl_band_aliases_parse(sl_band_aliases *aliases, const char *text,
                                      starling_error *err)
{
    for (pair found; *text; aliases->count++) {
        SL_TRY(next_pair(&text, "bands", &found, err));
        int band = found.value[0] && !found.value[1] ? sl_band_of_letter(*found.value) : SL_NO_BAND;
        if (!found.whole || !*found.key || (*found.value && band == SL_NO_BAND))
            return sl_fail(err, STARLING_BAD_ARGUMENT,
                           "bands: '%.*s' is not NAME=BAND with one of the bands u, g, r, i, z, y, "
                           "c and o",
                           found.length, found.text);
        if (aliases->count == SL_MAX_BAND_ALIASES || strlen(found.key) >= SL_WORD_SIZE)
            return sl_fail(err, STARLING_BAD_ARGUMENT,
                           "bands: over the limit of %d names of %d bytes", SL_MAX_BAND_ALIASES,
                           SL_WORD_SIZE - 1);
        memcpy(aliases->items[aliases->count].name, found.key, SL_WORD_SIZE);
        aliases->items[aliases->count].band = band;
    }
    return STARLING_OK;
}

static int64_t number_of(const sl_column_choice *choice, sl_role role)
{
    int64_t number;
    bool is_number = role != SL_ROLE_ZP && sl_parse_integer(choice->names[role], &number);
    return is_number && number < INT32_MAX ? number : -1;
}

size_t sl_chosen_position(const sl_column_choice *choice, sl_role role)
{
    int64_t number = choice->given[role] ? number_of(choice, role) : -1;
    if (number < 0)
        return 0;
    bool from_zero = false;
    for (sl_role other = 0; other < SL_ROLE_COUNT; other++)
        from_zero |= number_of(choice, other) == 0;
    return (size_t)number + from_zero;
}

size_t sl_choice_needs_no_header(const sl_column_choice *choice)
{
    size_t at[SL_ROLE_COUNT], highest = 0;
    for (sl_role role = 0; role < SL_ROLE_COUNT; role++) {
        at[role] = sl_chosen_position(choice, role);
        highest = SL_MAX(highest, at[role]);
    }
    bool whole =
        at[SL_ROLE_TIME] && choice->given[SL_ROLE_BAND] &&
        ((at[SL_ROLE_MAG] && at[SL_ROLE_MAG_ERR]) || (at[SL_ROLE_FLUX] && at[SL_ROLE_FLUX_ERR]));
    return whole ? highest : 0;
}
