#include "table/curves.h"

#include "base/text.h"
#include "record/magnitude.h"
#include "table/names.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

/* A time is an MJD or a JD of the years 1900 to 2130, and a magnitude lies within these bounds. */
#define FIRST_MJD 15000.0
#define LAST_MJD 100000.0
#define BRIGHTEST_MAG (-5.0)
#define FAINTEST_MAG 50.0
#define SAME_STAR_ARCSEC 5.0

typedef enum { ROW_POINT, ROW_UNMEASURED, ROW_BAD } row_kind;

typedef struct {
    sl_table_reader *reader;
    const sl_table *table;
    const char *name;
    sl_roles roles;
    unsigned marks;
    size_t row, bad_rows;
} table_pass;

void sl_table_reader_complain(sl_table_reader *reader, size_t *bad_rows, const char *name,
                              const char *place, const char *cause)
{
    const char *colon = name ? ": " : "";
    reader->bad_rows++;
    if (++*bad_rows <= SL_MAX_BAD_ROWS_TOLD)
        sl_tell(&reader->bad_row, "%s%s%s: %s", name ? name : "", colon, place, cause);
    else if (*bad_rows == SL_MAX_BAD_ROWS_TOLD + 1)
        sl_tell(&reader->bad_row, "%s%sfurther bad rows are only counted", name ? name : "", colon);
}

static const char *text_of(const table_pass *pass, sl_role role, char scratch[SL_CELL_SCRATCH])
{
    const sl_column *column = pass->roles.columns[role];
    return column ? sl_cell_text(column, pass->row, scratch) : "";
}

static row_kind bad_cell(table_pass *pass, sl_role role, const char *fault)
{
    char scratch[SL_CELL_SCRATCH], place[32], cause[400];
    const char *text = text_of(pass, role, scratch), *column = pass->roles.columns[role]->name;
    if (*text)
        snprintf(cause, sizeof cause, "%.60s is '%.70s', %s", column, text, fault);
    else
        snprintf(cause, sizeof cause, "%.60s is empty", column);
    const size_t *lines = pass->table->lines;
    snprintf(place, sizeof place, lines ? "line %zu" : "row %zu",
             lines ? lines[pass->row] : pass->row);
    sl_table_reader_complain(pass->reader, &pass->bad_rows, pass->name, place, cause);
    return ROW_BAD;
}

static sl_cell_kind number_of(const table_pass *pass, sl_role role, double *number)
{
    const sl_column *column = pass->roles.columns[role];
    return column ? sl_cell_number(column, pass->row, pass->marks, number) : SL_CELL_EMPTY;
}

static row_kind not_a_number(table_pass *pass, sl_role role, sl_cell_kind kind)
{
    return bad_cell(pass, role,
                    kind == SL_CELL_AMBIGUOUS
                        ? "whose comma could mark decimals or thousands: write it with a point"
                        : "not a number");
}

/* Reads a number that must lie strictly between `low` and `high`. */
static bool need(table_pass *pass, sl_role role, double low, double high, const char *fault,
                 double *number)
{
    sl_cell_kind kind = number_of(pass, role, number);
    if (kind != SL_CELL_NUMBER)
        not_a_number(pass, role, kind);
    else if (*number > low && *number < high)
        return true;
    else
        bad_cell(pass, role, fault);
    return false;
}

/* Reads a mag or a flux, knowing the ways in which tables say that there is none. */
static row_kind read_brightness(table_pass *pass, sl_role role, double *value)
{
    sl_cell_kind kind = number_of(pass, role, value);
    if (kind == SL_CELL_NUMBER) {
        double whole = trunc(fabs(*value));
        bool stand_in =
            role == SL_ROLE_FLUX ? *value == -99999 : whole == 99 || whole == 999 || whole == 9999;
        return stand_in ? ROW_UNMEASURED : ROW_POINT;
    }
    char scratch[SL_CELL_SCRATCH];
    char first = *text_of(pass, role, scratch);
    double other;
    bool has_limit = role == SL_ROLE_MAG &&
                     number_of(pass, SL_ROLE_LIMIT, &other) == SL_CELL_NUMBER &&
                     number_of(pass, SL_ROLE_MAG_ERR, &other) != SL_CELL_NUMBER;
    if (kind == SL_CELL_EMPTY || first == '>' || first == '<' || (kind == SL_CELL_NAN && has_limit))
        return ROW_UNMEASURED;
    return not_a_number(pass, role, kind);
}

static row_kind read_flux(table_pass *pass, sl_flux_point *point)
{
    row_kind kind = read_brightness(pass, SL_ROLE_FLUX, &point->flux);
    if (kind != ROW_POINT)
        return kind;
    if (!need(pass, SL_ROLE_FLUX_ERR, 0, INFINITY, "but an error must be positive",
              &point->flux_err))
        return ROW_BAD;
    double zp = pass->roles.flux_zp, error_zp = pass->roles.flux_err_zp;
    if (pass->roles.columns[SL_ROLE_ZP]) {
        if (!need(pass, SL_ROLE_ZP, -60, 60, "which is no zero point", &zp))
            return ROW_BAD;
        error_zp = zp;
    }
    point->flux *= sl_flux_from_mag(zp);
    point->flux_err *= sl_flux_from_mag(error_zp);
    return ROW_POINT;
}

static row_kind read_mag(table_pass *pass, sl_flux_point *point)
{
    double mag, mag_err;
    row_kind kind = read_brightness(pass, SL_ROLE_MAG, &mag);
    if (kind != ROW_POINT)
        return kind;
    if (mag < BRIGHTEST_MAG || mag > FAINTEST_MAG)
        return bad_cell(pass, SL_ROLE_MAG, "which is no apparent magnitude");
    if (!need(pass, SL_ROLE_MAG_ERR, 0, INFINITY, "but an error must be positive", &mag_err))
        return ROW_BAD;
    point->flux = sl_flux_from_mag(mag);
    point->flux_err = point->flux * mag_err * M_LN10 / 2.5;
    return ROW_POINT;
}

static row_kind read_time(table_pass *pass, double *jd)
{
    sl_cell_kind kind = number_of(pass, SL_ROLE_TIME, jd);
    if (kind == SL_CELL_AMBIGUOUS)
        return not_a_number(pass, SL_ROLE_TIME, kind);
    if (kind == SL_CELL_NUMBER) {
        *jd += *jd < LAST_MJD ? SL_MJD_ZERO : 0;
        if (*jd > SL_MJD_ZERO + FIRST_MJD && *jd < SL_MJD_ZERO + LAST_MJD)
            return ROW_POINT;
    }
    return bad_cell(pass, SL_ROLE_TIME, "neither a JD nor an MJD");
}

/* False, with a complaint, if the cell holds something that is neither true nor false. */
static bool read_truth(table_pass *pass, sl_role role, bool *truth)
{
    char scratch[SL_CELL_SCRATCH];
    const char *text = text_of(pass, role, scratch);
    int value = *text ? sl_truth_from_text(text) : -1;
    double number;
    if (value >= 0) {
        *truth = value;
    } else if (*text) {
        sl_cell_kind kind = number_of(pass, role, &number);
        if (kind != SL_CELL_EMPTY && kind != SL_CELL_NAN)
            return bad_cell(pass, role, "neither true nor false") != ROW_BAD;
    }
    return true;
}

static row_kind read_point(table_pass *pass, sl_flux_point *point)
{
    bool is_limit = false, positive = true;
    if (!read_truth(pass, SL_ROLE_IS_LIMIT, &is_limit))
        return ROW_BAD;
    if (is_limit)
        return ROW_UNMEASURED;
    row_kind kind = pass->roles.columns[SL_ROLE_FLUX] ? read_flux(pass, point) : ROW_UNMEASURED;
    if (kind == ROW_UNMEASURED)
        kind = read_mag(pass, point);
    if (kind != ROW_POINT)
        return kind;
    if (read_time(pass, &point->jd) == ROW_BAD || !read_truth(pass, SL_ROLE_ISDIFFPOS, &positive))
        return ROW_BAD;
    point->negative = !positive;

    char scratch[SL_CELL_SCRATCH];
    const char *system = text_of(pass, SL_ROLE_MAGSYS, scratch);
    if (*system && strcasecmp(system, "ab") != 0)
        return bad_cell(pass, SL_ROLE_MAGSYS, "but only AB magnitudes can be fitted");
    return ROW_POINT;
}

static void note_other_band(sl_table_reader *reader, const char *band)
{
    char *names = reader->other_band_names;
    size_t used = strlen(names), length = strlen(band);
    reader->other_bands++;
    for (const char *name = names; *name; name += strspn(name, ", ")) {
        size_t size = strcspn(name, ",");
        if (size == length && memcmp(name, band, size) == 0)
            return;
        name += size;
    }
    if (used + length + 2 < sizeof reader->other_band_names)
        snprintf(names + used, length + 3, "%s%s", used ? ", " : "", band);
}

static bool is_blank(const table_pass *pass)
{
    char scratch[SL_CELL_SCRATCH];
    for (sl_role role = 0; role < SL_ROLE_COUNT; role++)
        if (*text_of(pass, role, scratch))
            return false;
    return true;
}

/* NULL for a good id. Outputs hold only UTF-8, so ids in another encoding could become one. */
static const char *id_fault(const char *id)
{
    _Static_assert(SL_NAME_SIZE == 64, "the message states the limit");
    if (!*id || strnlen(id, SL_NAME_SIZE) == SL_NAME_SIZE)
        return "which is over the limit of 63 bytes";
    return sl_is_utf8(id) ? NULL : "which is not UTF-8: " SL_ENCODING_ADVICE("CP1252");
}

/* Adds the row to `*curve` if it has the same id, else moves that. False if memory runs out. */
static bool read_row(table_pass *pass, sl_named_curve **curve)
{
    sl_table_reader *reader = pass->reader;
    char id_scratch[SL_CELL_SCRATCH], band_scratch[SL_CELL_SCRATCH];
    const char *band = text_of(pass, SL_ROLE_BAND, band_scratch);
    if (!*band) {
        if (!is_blank(pass))
            bad_cell(pass, SL_ROLE_BAND, "");
        return true;
    }
    sl_flux_point point = {0};
    bool fitted_band = sl_band_from_text(band, &point.band);
    row_kind kind = fitted_band ? read_point(pass, &point) : ROW_UNMEASURED;

    if (pass->roles.columns[SL_ROLE_ID]) {
        const char *id = text_of(pass, SL_ROLE_ID, id_scratch);
        const char *fault = id_fault(id);
        if (fault) {
            if (kind == ROW_POINT)
                kind = bad_cell(pass, SL_ROLE_ID, fault);
        } else if (!*curve || strcmp(id, (*curve)->object_id) != 0) {
            *curve = sl_curve_set_get(&reader->set, id);
            if (!*curve)
                return false;
        }
    }

    if (!fitted_band)
        note_other_band(reader, band);
    else if (kind == ROW_UNMEASURED)
        reader->unmeasured++;
    reader->points += kind == ROW_POINT;
    return kind != ROW_POINT ||
           sl_named_curve_add(*curve, sl_point_of_flux(point.jd, point.band, point.flux,
                                                       point.flux_err, point.negative));
}

/* With its ids set aside, only the positions can show that an IRSA table holds several stars. */
static starling_status check_one_star(table_pass *pass, starling_error *err)
{
    double first_ra = NAN, first_dec = NAN, ra, dec;
    for (pass->row = 0; pass->row < pass->table->row_count; pass->row++) {
        if (number_of(pass, SL_ROLE_RA, &ra) != SL_CELL_NUMBER ||
            number_of(pass, SL_ROLE_DEC, &dec) != SL_CELL_NUMBER)
            continue;
        if (isnan(first_ra)) {
            first_ra = ra;
            first_dec = dec;
        }
        double arcsec =
            3600 * hypot(remainder(ra - first_ra, 360) * cos(dec * M_PI / 180), dec - first_dec);
        if (arcsec > SAME_STAR_ARCSEC)
            return sl_fail(
                err, STARLING_BAD_INPUT,
                "rows lie %.0f arcsec apart, and 'oid' differs between one star's bands: "
                "save one star to a file, or add an object_id column",
                arcsec);
    }
    return STARLING_OK;
}

starling_status sl_table_reader_add(sl_table_reader *reader, const sl_table *table,
                                    const char *name, const char *default_id, starling_error *err)
{
    table_pass pass = {.reader = reader, .table = table, .name = name};
    SL_TRY(sl_roles_assign(&reader->choice, table, &pass.roles, err));
    for (sl_role role = SL_ROLE_TIME; role <= SL_ROLE_ZP; role++)
        if (role != SL_ROLE_BAND && pass.roles.columns[role])
            pass.marks |= sl_column_decimal_marks(pass.roles.columns[role], table->row_count);
    if (pass.roles.ids_by_band)
        SL_TRY(check_one_star(&pass, err));

    sl_named_curve *curve = NULL;
    if (!pass.roles.columns[SL_ROLE_ID]) {
        curve = sl_curve_set_get(&reader->set, default_id);
        if (!curve)
            return sl_out_of_memory(err);
    }
    for (pass.row = 0; pass.row < table->row_count; pass.row++)
        if (!read_row(&pass, &curve))
            return sl_out_of_memory(err);
    return STARLING_OK;
}
