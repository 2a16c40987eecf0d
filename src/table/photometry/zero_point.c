#include "table/photometry/zero_point.h"

#include <math.h>
#include <string.h>

/* The unit that the file states, else what the name has in brackets. */
static const char *unit_of(const sl_heading *heading)
{
    const char *name = heading->column->name;
    return *heading->unit ? heading->unit : name + strcspn(name, "([");
}

static bool unit_has(const sl_heading *heading, const char *parts)
{
    char word[SL_WORD_SIZE];
    sl_squeeze(unit_of(heading), strlen(unit_of(heading)), word);
    return sl_word_contains(word, parts);
}

static bool states_zero_point(const sl_heading *heading, double *zp)
{
    return sl_name_zero_point(heading->unit, zp) || sl_name_zero_point(heading->column->name, zp);
}

static bool is_zero_point(const char *text, double *zp)
{
    char number[SL_CELL_SCRATCH] = "";
    if (text)
        strncat(number, text, SL_MIN(strcspn(text, " \t"), sizeof number - 1));
    return sl_text_number(number, 0, zp) == SL_CELL_NUMBER && fabs(*zp) < 60;
}

/* Sets `flux_zp`, or keeps the column of them, and says where from. NULL if there is neither. */
static const char *find_zero_point(const sl_column_choice *choice, const sl_table *table,
                                   const sl_layout *layout, const sl_heading *flux, sl_roles *roles)
{
    const sl_column *column = roles->columns[SL_ROLE_ZP];
    double *zp = &roles->flux_zp;
    if (choice->given[SL_ROLE_ZP])
        return column || sl_text_number(choice->names[SL_ROLE_ZP], SL_DECIMAL_POINT, zp) ==
                             SL_CELL_NUMBER
                   ? "as given"
                   : NULL;
    roles->columns[SL_ROLE_ZP] = NULL;
    if (states_zero_point(flux, zp))
        return "from the unit";
    if (layout->zp && sl_word_position(flux->word, layout->signature) >= 0) {
        if (layout->zp_key &&
            is_zero_point(sl_key_value(table->keys, table->key_count, layout->zp_key), zp))
            return "from the header";
        *zp = layout->zp;
        return "by this layout's custom";
    }
    if (unit_has(flux, "erg jy mag")) /* not counts, so a zero point for those does not apply */
        return NULL;
    roles->columns[SL_ROLE_ZP] = column;
    for (size_t i = 0; i < table->key_count && !column; i++) {
        char word[SL_WORD_SIZE];
        sl_name_simplify(table->keys[i].name, word);
        if (sl_word_position(word, sl_zero_point_keys) >= 0 &&
            is_zero_point(table->keys[i].value, zp))
            return "from the header";
    }
    return column ? "from a column" : NULL;
}

static starling_status check_units(const sl_heading *const *found, starling_error *err)
{
    const sl_heading *time = found[SL_ROLE_TIME], *mag = found[SL_ROLE_MAG];
    double zp;
    if (sl_word_position(time->unit, "s min h yr") >= 0)
        return sl_fail(err, STARLING_BAD_INPUT, "'%s' is in '%s', and must be a JD or an MJD",
                       time->column->name, time->unit);
    if (mag && (states_zero_point(mag, &zp) ||
                (sl_word_contains(mag->word, "flux fnu") && !strstr(mag->word, "mag"))))
        return sl_fail(err, STARLING_BAD_INPUT,
                       "'%s' holds fluxes, not magnitudes: name it with --columns "
                       "flux=NAME,flux_err=NAME",
                       mag->column->name);
    return STARLING_OK;
}

starling_status sl_settle_units(const sl_column_choice *choice, const sl_table *table,
                                const sl_layout *layout, const sl_heading *const *found,
                                sl_roles *roles, starling_error *err)
{
    SL_TRY(check_units(found, err));
    const sl_heading *mag = found[SL_ROLE_MAG], *flux = found[SL_ROLE_FLUX];
    const char *system = sl_key_value(table->keys, table->key_count, "magsys");
    roles->vega = !choice->given[SL_ROLE_MAGSYS] &&
                  ((mag && (unit_has(mag, "vega") || strstr(mag->word, "vega"))) ||
                   (system && !found[SL_ROLE_MAGSYS] && strcasestr(system, "vega")));
    roles->mag_err_scale = mag && unit_has(found[SL_ROLE_MAG_ERR], "mmag millimag") ? 1e-3 : 1;

    roles->zp_source = flux ? find_zero_point(choice, table, layout, flux, roles) : NULL;
    if (roles->zp_source) {
        if (choice->given[SL_ROLE_ZP] ||
            !states_zero_point(found[SL_ROLE_FLUX_ERR], &roles->flux_err_zp))
            roles->flux_err_zp = roles->flux_zp;
        return STARLING_OK;
    }
    if (flux && !mag && unit_has(flux, "erg mag"))
        return sl_fail(err, STARLING_BAD_INPUT,
                       "'%s' is not a flux density per frequency, as its unit is '%s': give the "
                       "table in jansky or in AB magnitudes",
                       flux->column->name, unit_of(flux));
    if (flux && !mag)
        return sl_fail(err, STARLING_BAD_INPUT,
                       "'%s' has no zero point: give one with --columns zp=NUMBER (23.9 for "
                       "microjansky) or zp=NAME",
                       flux->column->name);
    roles->unused_flux = roles->columns[SL_ROLE_FLUX];
    roles->columns[SL_ROLE_FLUX] = roles->columns[SL_ROLE_FLUX_ERR] = NULL;
    roles->columns[SL_ROLE_ZP] = NULL;
    return STARLING_OK;
}
