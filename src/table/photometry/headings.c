#include "table/photometry/headings.h"

#include "table/photometry/bands.h"
#include "table/table_file.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BIT(role) (1u << SL_ROLE_##role)

sl_headings sl_headings_of(const sl_table *table)
{
    sl_heading *items = calloc(table->column_count + 1, sizeof *items);
    for (size_t i = 0; items && i < table->column_count; i++) {
        const char *unit = table->units ? table->units[i] : NULL;
        items[i] = (sl_heading){&table->columns[i], unit ? unit : "", i + 1};
        sl_name_simplify(table->columns[i].name, items[i].word);
    }
    return (sl_headings){items, items ? table->column_count : 0};
}

const sl_heading *sl_heading_called(sl_headings headings, const char *words)
{
    const sl_heading *found = NULL;
    int best = SL_UNSUITED;
    for (size_t i = 0; i < headings.count; i++) {
        int position = sl_word_position(headings.items[i].word, words);
        if (position >= 0 && position < best) {
            found = &headings.items[i];
            best = position;
        }
    }
    return found;
}

bool sl_headings_include(sl_headings headings, const char *words)
{
    for (size_t size; *words; words += size + (words[size] == ' ')) {
        char word[SL_WORD_SIZE];
        size = strcspn(words, " ");
        snprintf(word, sizeof word, "%.*s", (int)size, words);
        if (!sl_heading_called(headings, word))
            return false;
    }
    return true;
}

const sl_layout *sl_layout_of(sl_headings headings, const sl_table_key *keys, size_t key_count)
{
    const sl_layout *layout = sl_layouts;
    for (; layout->signature; layout++) {
        const char *value = layout->key ? sl_key_value(keys, key_count, layout->key) : NULL;
        if ((!layout->key || (value && strcasestr(value, layout->key_holds))) &&
            sl_headings_include(headings, layout->signature))
            break;
    }
    return layout;
}

int sl_word_rank(sl_role role, const char *word)
{
    const sl_role_names *known = &sl_role_table[role];
    int position = sl_word_position(word, known->names);
    if (position >= 0)
        return known->ranked ? position : 0;
    position = known->rarer_names ? sl_word_position(word, known->rarer_names) : -1;
    if (position >= 0)
        return SL_RARER + position;
    bool by_parts = known->parts && sl_word_contains(word, known->parts) &&
                    !sl_word_contains(word, known->not_parts);
    return by_parts ? SL_BY_PARTS : SL_UNSUITED;
}

bool sl_names_error_of(const char *word, const char *value)
{
    size_t size = strlen(word), value_size = strlen(value);
    if (size <= value_size || !value_size)
        return false;
    if (strncmp(word, value, value_size) == 0)
        return sl_word_position(word + value_size, sl_error_suffixes) >= 0;
    char prefix[SL_WORD_SIZE];
    snprintf(prefix, sizeof prefix, "%.*s", (int)(size - value_size), word);
    return strcmp(word + size - value_size, value) == 0 &&
           sl_word_position(prefix, sl_error_prefixes) >= 0;
}

/* The usual word for what is left of a name without its band, or NULL. */
static const char *role_word(const char *rest, bool band_is_last)
{
    static const sl_role roles[] = {SL_ROLE_MAG,      SL_ROLE_MAG_ERR, SL_ROLE_FLUX,
                                    SL_ROLE_FLUX_ERR, SL_ROLE_TIME,    SL_ROLE_LIMIT,
                                    SL_ROLE_IS_LIMIT};
    if (!*rest)
        return "mag";
    if (sl_word_position(rest, band_is_last ? sl_error_prefixes : sl_error_suffixes) >= 0)
        return "err";
    if (strcmp(rest, "l") == 0 && band_is_last)
        return "ul";
    for (size_t i = 0; i < SL_COUNT(roles) && strlen(rest) > 1; i++)
        if (sl_word_rank(roles[i], rest) < SL_BY_PARTS)
            return rest;
    return NULL;
}

char sl_split_band(const char *name, char word[SL_WORD_SIZE])
{
    sl_name_simplify(name, word);
    for (sl_role role = 0; role < SL_ROLE_COUNT; role++)
        if (!*word || sl_word_rank(role, word) < SL_BY_PARTS)
            return '\0';
    /* Its letters and digits in their own case, without a part that names a survey. */
    char letters[2 * SL_WORD_SIZE] = "", rest[2 * SL_WORD_SIZE], simple[SL_WORD_SIZE];
    for (const char *part = name, *end; *part && !strchr("([", *part); part = end + (end == part)) {
        for (end = part; isalnum((unsigned char)*end);)
            end++;
        sl_squeeze(part, (size_t)(end - part), simple);
        if (!sl_is_survey(simple))
            strncat(letters, part, SL_MIN((size_t)(end - part), SL_WORD_SIZE - strlen(letters)));
    }
    for (size_t at = 0; letters[at]; at++) {
        if (!strchr("ugrizycoUBVGRIZYJHK", letters[at]))
            continue;
        snprintf(rest, sizeof rest, "%.*s%s", (int)at, letters, letters + at + 1);
        sl_name_simplify(rest, simple);
        const char *role = role_word(simple, !letters[at + 1]);
        if (role) {
            snprintf(word, SL_WORD_SIZE, "%s", role);
            return letters[at];
        }
    }
    return '\0';
}

/* A bit for each role that a word could have, whatever stands beside it. */
static unsigned roles_of_word(const char *word)
{
    unsigned roles = 0;
    for (sl_role role = 0; role < SL_ROLE_COUNT; role++)
        if (sl_word_rank(role, word) < SL_UNSUITED)
            roles |= 1u << role;
    if (sl_word_position(word, sl_bare_errors) >= 0 ||
        (sl_word_contains(word, "mag flux fnu jy") && sl_word_contains(word, "err unc sig")))
        roles |= BIT(MAG_ERR) | BIT(FLUX_ERR);
    if (strchr("ed", *word) && (roles & (BIT(MAG) | BIT(FLUX))))
        roles |= BIT(MAG_ERR) | BIT(FLUX_ERR);
    return roles;
}

static unsigned chosen_roles(const sl_column_choice *choice, const char *name)
{
    unsigned roles = 0;
    for (sl_role role = 0; role < SL_ROLE_COUNT; role++)
        if (*name && choice->given[role] && strcasecmp(name, choice->names[role]) == 0)
            roles |= 1u << role;
    return roles;
}

bool sl_name_may_matter(const sl_column_choice *choice, const char *name)
{
    char word[SL_WORD_SIZE];
    if (chosen_roles(choice, name) || sl_split_band(name, word))
        return true;
    bool matters = roles_of_word(word);
    for (const sl_layout *layout = sl_layouts; layout->signature; layout++)
        matters |= sl_word_position(word, layout->signature) >= 0 && strcmp(word, "candid") != 0;
    for (const sl_quality_rule *rule = sl_quality_rules; rule->column; rule++)
        matters |= strcmp(word, rule->column) == 0;
    return matters;
}

static unsigned roles_of_headings(const sl_column_choice *choice, sl_headings headings)
{
    const sl_layout *layout = sl_layout_of(headings, NULL, 0);
    unsigned roles = 0, of_bands = 0;
    for (const sl_heading *at = headings.items; at < headings.items + headings.count; at++) {
        char word[SL_WORD_SIZE];
        roles |= roles_of_word(at->word) | chosen_roles(choice, at->column->name);
        if (sl_split_band(at->column->name, word))
            of_bands |= roles_of_word(word);
    }
    if ((of_bands & (BIT(MAG) | BIT(FLUX))) && (of_bands & (BIT(MAG_ERR) | BIT(FLUX_ERR))))
        roles |= of_bands | BIT(BAND);
    if (layout->columns[SL_ROLE_FLUX] && *layout->columns[SL_ROLE_FLUX])
        roles |= BIT(FLUX) | BIT(FLUX_ERR);
    if (layout->columns[SL_ROLE_MAG] && *layout->columns[SL_ROLE_MAG])
        roles |= BIT(MAG);
    for (sl_role role = 0; role < SL_ROLE_COUNT && (roles & ~BIT(ID)); role++)
        if (sl_chosen_position(choice, role) && sl_chosen_position(choice, role) <= headings.count)
            roles |= 1u << role;
    return roles | (roles && choice->given[SL_ROLE_BAND] ? BIT(BAND) : 0);
}

int sl_rate_names(const void *choice, const char *const *names, size_t count)
{
    sl_column *columns = calloc(count + 1, sizeof *columns);
    for (size_t i = 0; columns && i < count; i++)
        columns[i].name = names[i];
    sl_headings headings = sl_headings_of(&(sl_table){columns, columns ? count : 0});
    unsigned roles = roles_of_headings(choice, headings);
    free(headings.items);
    free(columns);
    bool measured = (roles & (BIT(MAG) | BIT(FLUX))) && (roles & (BIT(MAG_ERR) | BIT(FLUX_ERR)));
    bool suffices = (roles & BIT(TIME)) && (roles & BIT(BAND)) && (measured || roles & BIT(LIMIT));
    return (suffices ? SL_TABLE_SUFFICES : 0) + __builtin_popcount(roles);
}
