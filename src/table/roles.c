#include "table/roles.h"

#include "base/buffer.h"
#include "table/names.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#define BIT(role) (1u << SL_ROLE_##role)

/* `spellings` are simplified names. Where `ranked`, a table may well have several, which agree, and
 * the first listed is used; elsewhere a second one is a question for the user. */
static const struct {
    const char *key, *spellings;
    bool ranked;
} role_table[SL_ROLE_COUNT] = {
    [SL_ROLE_ID] = {"id",
                    "objectid ztfid ztfobjectid objid diaobjectid locusid oid snid object objname "
                    "objectname ztfname target sourceid name id",
                    true},
    [SL_ROLE_TIME] = {"time",
                      "jd mjd antmjd obsjd obsmjd jdobs mjdobs juliandate modifiedjuliandate "
                      "midpointmjdtai hjd hmjd bjd time t epoch date",
                      true},
    [SL_ROLE_BAND] = {"band",
                      "band filter passband antpassband filtercode bandpass filtername bandname "
                      "filt flt fid filterid f",
                      true},
    [SL_ROLE_MAG] = {"mag", "mag magpsf antmag magnitude psfmag abmag magab m"},
    [SL_ROLE_MAG_ERR] = {"mag_err", "magerr sigmapsf antmagerr magerror magnitudeerror "
                                    "magnitudeerr emag emagnitude dmag magunc sigmag sigmamag "
                                    "errmag psfmagerr magpsferr merr dm"},
    [SL_ROLE_FLUX] = {"flux", "flux forcediffimflux fluxcal ujy"},
    [SL_ROLE_FLUX_ERR] = {"flux_err", "fluxerr forcediffimfluxunc fluxerror fluxunc eflux dflux "
                                      "sigflux sigmaflux errflux fluxcalerr dujy"},
    [SL_ROLE_ZP] = {"zp", "zpdiff zp zeropoint zpt magzpsci magzp", true},
    [SL_ROLE_ISDIFFPOS] = {"isdiffpos", "isdiffpos"},
    [SL_ROLE_MAGSYS] = {"magsys", "magsys zpsys", true},
    [SL_ROLE_LIMIT] = {"limit", "diffmaglim limitingmag limitmag maglim antmaglim limmag", true},
    [SL_ROLE_IS_LIMIT] = {"is_limit", "islimit upperlimit isupperlimit isul", true},
    [SL_ROLE_RA] = {"ra", "ra"},
    [SL_ROLE_DEC] = {"dec", "dec"},
};

/* These are the error of whichever of mag and flux has no other. */
static const char bare_errors[] = "err error sigma unc uncertainty";

static void trim(const char **text, size_t *length)
{
    for (; *length && **text == ' '; (*length)--)
        (*text)++;
    while (*length && (*text)[*length - 1] == ' ')
        (*length)--;
}

static starling_status parse_pair(sl_column_choice *choice, const char *pair, size_t length,
                                  starling_error *err)
{
    const char *equals = memchr(pair, '=', length);
    char key[SL_WORD_SIZE], word[SL_WORD_SIZE];
    snprintf(key, sizeof key, "%.*s", equals ? (int)(equals - pair) : 0, pair);
    sl_name_simplify(key, word);
    for (int role = 0; equals && role < SL_ROLE_COUNT; role++) {
        char own[SL_WORD_SIZE];
        sl_name_simplify(role_table[role].key, own);
        bool synonym =
            role <= SL_ROLE_BAND && sl_word_position(word, role_table[role].spellings) >= 0;
        if (strcmp(word, own) != 0 && !synonym)
            continue;
        const char *name = equals + 1;
        size_t size = length - (size_t)(name - pair);
        trim(&name, &size);
        if (size >= SL_COLUMN_NAME_SIZE)
            return sl_fail(err, STARLING_BAD_ARGUMENT,
                           "columns: a name is over the limit of %d bytes",
                           SL_COLUMN_NAME_SIZE - 1);
        snprintf(choice->names[role], SL_COLUMN_NAME_SIZE, "%.*s", (int)size, name);
        choice->given[role] = true;
        return STARLING_OK;
    }
    return sl_fail(err, STARLING_BAD_ARGUMENT,
                   "columns: '%.*s' is not ROLE=NAME with one of the roles id, time, band, mag, "
                   "mag_err, flux, flux_err, zp, isdiffpos, magsys, limit and is_limit",
                   (int)length, pair);
}

starling_status sl_column_choice_parse(sl_column_choice *choice, const char *text,
                                       starling_error *err)
{
    while (*text) {
        size_t length = strcspn(text, ",");
        SL_TRY(parse_pair(choice, text, length, err));
        text += length + (text[length] == ',');
    }
    return STARLING_OK;
}

/* How well a name suits a role: 0 is best, -1 is not at all. */
static int rank(const sl_column_choice *choice, sl_role role, const char *name, const char *word)
{
    if (choice->given[role]) {
        if (!*name || strcasecmp(name, choice->names[role]) != 0)
            return -1;
        return strcmp(name, choice->names[role]) != 0;
    }
    int position = sl_word_position(word, role_table[role].spellings);
    if (position >= 0 && role_table[role].ranked)
        return position;
    if (position >= 0)
        return strlen(word) == 1; /* "m" yields to any longer name */
    bool is_error = role == SL_ROLE_MAG_ERR || role == SL_ROLE_FLUX_ERR;
    return is_error && sl_word_position(word, bare_errors) >= 0 ? 1 : -1;
}

static bool claimed(const sl_column_choice *choice, const char *name)
{
    for (int role = 0; role < SL_ROLE_COUNT; role++)
        if (choice->given[role] && strcasecmp(name, choice->names[role]) == 0)
            return true;
    return false;
}

static int rank_of_name(const sl_column_choice *choice, sl_role role, const char *name)
{
    char word[SL_WORD_SIZE];
    sl_name_simplify(name, word);
    return choice->given[role] || !claimed(choice, name) ? rank(choice, role, name, word) : -1;
}

unsigned sl_roles_of_name(const sl_column_choice *choice, const char *name)
{
    char word[SL_WORD_SIZE];
    sl_name_simplify(name, word);
    unsigned roles = 0;
    for (int role = 0; role < SL_ROLE_COUNT; role++)
        if (rank(choice, (sl_role)role, name, word) >= 0)
            roles |= 1u << role;
    return roles;
}

bool sl_roles_suffice(unsigned roles)
{
    return (roles & BIT(TIME)) && (roles & BIT(BAND)) && (roles & (BIT(MAG) | BIT(FLUX))) &&
           (roles & (BIT(MAG_ERR) | BIT(FLUX_ERR)));
}

static starling_status find(const sl_column_choice *choice, const sl_table *table, sl_role role,
                            const sl_column **found, starling_error *err)
{
    const sl_column *rival = NULL;
    int best = 0;
    *found = NULL;
    for (size_t i = 0; i < table->column_count; i++) {
        int suits = rank_of_name(choice, role, table->columns[i].name);
        if (suits >= 0 && (!*found || suits < best)) {
            *found = &table->columns[i];
            rival = NULL;
            best = suits;
        } else if (suits == best && *found) {
            rival = &table->columns[i];
        }
    }
    if (!rival || role >= SL_ROLE_RA)
        return STARLING_OK;
    if (strcmp(rival->name, (*found)->name) == 0)
        return sl_fail(err, STARLING_BAD_INPUT, "two columns are named '%s': rename one",
                       rival->name);
    return sl_fail(err, STARLING_BAD_INPUT,
                   "both '%s' and '%s' could be the %s column: choose with --columns %s=NAME",
                   (*found)->name, rival->name, role_table[role].key, role_table[role].key);
}

static starling_status lacks(const sl_column_choice *choice, const sl_table *table, sl_role role,
                             starling_error *err)
{
    sl_buffer names = {0};
    for (size_t i = 0; i < table->column_count && names.size < 400; i++)
        sl_buffer_printf(&names, "%s%.40s", i ? ", " : "", table->columns[i].name);
    const char *more = names.size < 400 ? "" : " ...";
    if (choice->given[role] && choice->names[role][0])
        sl_error_set(err, STARLING_BAD_INPUT, "no column is named '%s' (the columns are: %s%s)",
                     choice->names[role], sl_buffer_string(&names), more);
    else
        sl_error_set(err, STARLING_BAD_INPUT,
                     "found no %s%s column: name it with --columns %s=NAME (the columns are: %s%s)",
                     role_table[role].key, role == SL_ROLE_MAG ? " or flux" : "",
                     role_table[role].key, sl_buffer_string(&names), more);
    sl_buffer_free(&names);
    return STARLING_BAD_INPUT;
}

/* Whether one of the first few values comes again, as no row's own id would. */
static bool repeats(const sl_column *column, size_t row_count)
{
    char scratch[2][SL_CELL_SCRATCH];
    for (size_t row = 1; row < row_count; row++) {
        const char *text = sl_cell_text(column, row, scratch[0]);
        for (size_t early = 0; early < SL_MIN(row, 8); early++)
            if (strcmp(text, sl_cell_text(column, early, scratch[1])) == 0)
                return true;
    }
    return row_count < 2;
}

static bool is_called(const sl_column *column, const char *words)
{
    char word[SL_WORD_SIZE];
    sl_name_simplify(column->name, word);
    return sl_word_position(word, words) >= 0;
}

static void doubt_id(const sl_table *table, sl_roles *roles)
{
    const sl_column **id = &roles->columns[SL_ROLE_ID];
    roles->ids_by_band =
        is_called(*id, "oid") && is_called(roles->columns[SL_ROLE_BAND], "filtercode");
    if (roles->ids_by_band || (is_called(*id, "id sourceid") && !repeats(*id, table->row_count)))
        *id = NULL;
}

/* From a number that the user gave, a unit in the names, or else a column. */
static bool find_zero_point(const sl_column_choice *choice, sl_roles *roles)
{
    const sl_column *flux = roles->columns[SL_ROLE_FLUX], *error = roles->columns[SL_ROLE_FLUX_ERR];
    if (choice->given[SL_ROLE_ZP]) {
        bool number = sl_text_number(choice->names[SL_ROLE_ZP], SL_DECIMAL_POINT,
                                     &roles->flux_zp) == SL_CELL_NUMBER;
        roles->flux_err_zp = roles->flux_zp;
        return number || roles->columns[SL_ROLE_ZP];
    }
    if (is_called(flux, "fluxcal")) /* SNANA's convention */
        roles->flux_zp = 27.5;
    else if (!sl_name_zero_point(flux->name, &roles->flux_zp))
        return roles->columns[SL_ROLE_ZP] != NULL;
    if (!sl_name_zero_point(error->name, &roles->flux_err_zp))
        roles->flux_err_zp = roles->flux_zp;
    roles->columns[SL_ROLE_ZP] = NULL;
    return true;
}

/* Leaves each of flux and mag with its error or with nothing, and at least one of them whole. */
static starling_status settle_brightness(const sl_column_choice *choice, const sl_table *table,
                                         sl_roles *roles, starling_error *err)
{
    const sl_column **columns = roles->columns;
    bool mag = columns[SL_ROLE_MAG] && columns[SL_ROLE_MAG_ERR];
    bool flux = columns[SL_ROLE_FLUX] && columns[SL_ROLE_FLUX_ERR];
    if (!mag && !flux) {
        sl_role missing = columns[SL_ROLE_FLUX] ? SL_ROLE_FLUX_ERR : SL_ROLE_MAG;
        return lacks(choice, table, columns[SL_ROLE_MAG] ? SL_ROLE_MAG_ERR : missing, err);
    }
    if (mag && flux && columns[SL_ROLE_MAG_ERR] == columns[SL_ROLE_FLUX_ERR])
        return sl_fail(err, STARLING_BAD_INPUT,
                       "'%s' could be the error of '%s' or of '%s': choose with --columns mag=NAME "
                       "or flux=NAME",
                       columns[SL_ROLE_MAG_ERR]->name, columns[SL_ROLE_MAG]->name,
                       columns[SL_ROLE_FLUX]->name);
    if (flux && !find_zero_point(choice, roles)) {
        if (!mag)
            return sl_fail(err, STARLING_BAD_INPUT,
                           "'%s' has no zero point: give one with --columns zp=NUMBER (23.9 for "
                           "microjansky) or zp=NAME",
                           columns[SL_ROLE_FLUX]->name);
        flux = false;
    }
    if (!mag)
        columns[SL_ROLE_MAG] = columns[SL_ROLE_MAG_ERR] = NULL;
    if (!flux)
        columns[SL_ROLE_FLUX] = columns[SL_ROLE_FLUX_ERR] = columns[SL_ROLE_ZP] = NULL;
    return STARLING_OK;
}

/* Naming one of mag and flux rules out the other. */
static bool ruled_out(const sl_column_choice *choice, sl_role role)
{
    bool mag = choice->names[SL_ROLE_MAG][0], flux = choice->names[SL_ROLE_FLUX][0];
    if (role == SL_ROLE_MAG || role == SL_ROLE_MAG_ERR)
        return flux && !mag;
    return (role == SL_ROLE_FLUX || role == SL_ROLE_FLUX_ERR) && mag && !flux;
}

starling_status sl_roles_assign(const sl_column_choice *choice, const sl_table *table,
                                sl_roles *roles, starling_error *err)
{
    *roles = (sl_roles){0};
    for (sl_role role = 0; role < SL_ROLE_COUNT; role++) {
        if (ruled_out(choice, role))
            continue;
        SL_TRY(find(choice, table, role, &roles->columns[role], err));
        double number;
        bool named = choice->names[role][0] &&
                     (role != SL_ROLE_ZP || sl_text_number(choice->names[role], SL_DECIMAL_POINT,
                                                           &number) != SL_CELL_NUMBER);
        if (!roles->columns[role] && (named || role == SL_ROLE_TIME || role == SL_ROLE_BAND))
            return lacks(choice, table, role, err);
    }
    if (roles->columns[SL_ROLE_ID] && !choice->given[SL_ROLE_ID])
        doubt_id(table, roles);
    return settle_brightness(choice, table, roles, err);
}
