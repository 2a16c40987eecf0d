#include "table/photometry/rows.h"

#include "base/julian.h"
#include "base/text.h"
#include "record/magnitude.h"
#include "survey/rubin/candidate.h"

#include <string.h>
#include <strings.h>
#include <time.h>

/* A time is an MJD or a JD of the years 1900 to 2130, and magnitudes lie within these bounds. */
#define FIRST_MJD 15000.0
#define LAST_MJD 100000.0
#define BRIGHTEST_MAG (-5.0)
#define FAINTEST_MAG 50.0
#define BRIGHTEST_LIMIT 5.0
#define FAINTEST_LIMIT 35.0
#define SOUND_MAG_ERR 0.5

#define NOT_POSITIVE "but an error must be positive"

/* A magnitude or a flux, with its error. */
typedef struct {
    enum { ABSENT, MEASURED, BOUND, UNSURE, FAULTY } state; /* UNSURE: it has no error */
    double value, error;                                    /* NaN where there is none */
    bool negative;
    sl_role role; /* of the cell that makes it FAULTY or UNSURE */
    const char *fault;
} brightness;

/* What a row's other cells say about its brightness. */
typedef struct {
    bool is_limit, unseen, negative;
    double limit; /* a magnitude, or NaN */
    sl_role faulty;
} row_marks;

const char *sl_row_text(const sl_row *row, sl_role role, char scratch[SL_CELL_SCRATCH])
{
    const sl_column *column = row->roles->columns[role];
    return column ? sl_cell_text(column, row->row, scratch) : "";
}

sl_cell_kind sl_row_number(const sl_row *row, sl_role role, double *number)
{
    const sl_column *column = row->roles->columns[role];
    sl_cell_kind kind =
        column ? sl_cell_number(column, row->row, row->marks, number) : SL_CELL_EMPTY;
    if (kind != SL_CELL_NUMBER)
        *number = NAN;
    return kind;
}

static bool says(const char *text, const char *words)
{
    char word[SL_WORD_SIZE];
    sl_squeeze(text, strlen(text), word);
    return sl_word_position(word, words) >= 0;
}

static bool is_absent(sl_cell_kind kind) { return kind == SL_CELL_EMPTY || kind == SL_CELL_NAN; }

static brightness faulty(brightness read, sl_role role, const char *fault)
{
    read.state = FAULTY;
    read.role = role;
    read.fault = fault;
    return read;
}

static const char *why_no_number(sl_cell_kind kind)
{
    return kind == SL_CELL_AMBIGUOUS
               ? "whose comma could mark decimals or thousands: write it with a point"
               : "not a number";
}

/* -9, -99, -999 and so on. */
static bool is_nines(double value)
{
    return value == -9 || value == -99 || value == -999 || value == -9999 || value == -99999;
}

static bool stands_for_no_mag(double mag, double error)
{
    double whole = trunc(fabs(mag));
    return whole == 99 || whole == 100 || whole == 128 || whole == 999 || whole == 9999 ||
           is_nines(mag) || ((mag == 0 || mag == -1) && !(error > 0));
}

/* Reads the cells of `role` and of its error, as far as magnitudes and fluxes are alike. */
static brightness read_pair(const sl_row *row, sl_role role)
{
    brightness read = {MEASURED};
    sl_cell_kind kind = sl_row_number(row, role, &read.value);
    sl_cell_kind error_kind = sl_row_number(row, role + 1, &read.error);
    if (kind == SL_CELL_NUMBER) {
        if (read.error > 0)
            return read;
        read = faulty(read, role + 1,
                      error_kind == SL_CELL_NUMBER ? NOT_POSITIVE : why_no_number(error_kind));
        if (is_absent(error_kind))
            read.state = UNSURE;
        return read;
    }
    char scratch[SL_CELL_SCRATCH];
    const char *text = sl_row_text(row, role, scratch);
    if (*text == '>' || *text == '<') {
        text += 1 + strspn(text + 1, "= ");
        bool stated = sl_text_number(text, row->marks, &read.value) == SL_CELL_NUMBER;
        read.state = stated ? BOUND : ABSENT;
        return read;
    }
    /* A magnitude that went missing in some calculation still has its error. */
    bool lost = role == SL_ROLE_MAG && kind == SL_CELL_NAN && read.error > 0;
    if ((!is_absent(kind) && !(role == SL_ROLE_MAG && says(text, "inf"))) || lost)
        return faulty(read, role, why_no_number(kind));
    read.state = ABSENT;
    return read;
}

static brightness read_mag(const sl_row *row)
{
    brightness mag = read_pair(row, SL_ROLE_MAG);
    mag.error *= row->roles->mag_err_scale;
    if (stands_for_no_mag(mag.value, mag.error))
        return (brightness){ABSENT, NAN, NAN};
    if (row->plan->layout->forced && mag.value < BRIGHTEST_MAG) {
        mag.value = -mag.value;
        mag.negative = true;
    }
    if (mag.value < BRIGHTEST_MAG || mag.value > FAINTEST_MAG)
        return faulty(mag, SL_ROLE_MAG, "which is no apparent magnitude");
    if (mag.state != ABSENT && mag.state != BOUND && !isnan(mag.value) &&
        (mag.error >= 99 || is_nines(mag.error))) {
        mag.state = UNSURE;
        mag.fault = NULL;
    }
    return mag;
}

/* In microjansky. */
static brightness read_flux(const sl_row *row)
{
    brightness flux = read_pair(row, SL_ROLE_FLUX);
    if (flux.value == -99999 || is_nines(flux.error) ||
        (flux.error <= 0 && flux.value == flux.error))
        return (brightness){ABSENT, NAN, NAN};
    double zp = row->roles->flux_zp, error_zp = row->roles->flux_err_zp;
    if (row->roles->columns[SL_ROLE_ZP]) {
        sl_cell_kind kind = sl_row_number(row, SL_ROLE_ZP, &zp);
        if (!(fabs(zp) < 60)) {
            const char *fault =
                kind == SL_CELL_NUMBER ? "which is no zero point" : why_no_number(kind);
            flux = flux.state == MEASURED ? faulty(flux, SL_ROLE_ZP, fault) : flux;
            zp = NAN;
        }
        error_zp = zp;
    }
    flux.value *= sl_flux_from_mag(zp);
    flux.error *= sl_flux_from_mag(error_zp);
    return flux;
}

static bool is_limit_mag(double mag) { return mag > BRIGHTEST_LIMIT && mag < FAINTEST_LIMIT; }

static bool says_limit(const char *text)
{
    return *text == '>' || *text == '<' ||
           says(text, "limit lim upperlim upperlimit uplim upper ul nondetection nondet");
}

static row_marks read_marks(const sl_row *row)
{
    char scratch[SL_CELL_SCRATCH];
    row_marks marks = {.faulty = SL_ROLE_COUNT};
    double number;
    sl_row_number(row, SL_ROLE_LIMIT, &marks.limit);

    /* Under one name, some tables have a mark and others the limiting magnitude. */
    const char *text = sl_row_text(row, SL_ROLE_IS_LIMIT, scratch);
    if (*text) {
        int truth = says_limit(text) || says(text, "l u") ? 1 : sl_truth_from_text(text);
        marks.is_limit = truth == 1;
        sl_cell_kind kind = sl_row_number(row, SL_ROLE_IS_LIMIT, &number);
        if (is_limit_mag(number))
            marks.limit = number;
        else if (truth < 0 && kind == SL_CELL_OTHER && !strchr("=:~", *text))
            marks.faulty = SL_ROLE_IS_LIMIT;
    }
    text = sl_row_text(row, SL_ROLE_ISDIFFPOS, scratch);
    if (*text) {
        marks.negative = sl_truth_from_text(text) == 0;
        if (sl_truth_from_text(text) < 0 &&
            !is_absent(sl_row_number(row, SL_ROLE_ISDIFFPOS, &number)))
            marks.faulty = SL_ROLE_ISDIFFPOS;
    }
    text = sl_row_text(row, SL_ROLE_STATUS, scratch);
    marks.unseen = *text && says_limit(text);
    marks.negative |= *text && says(text, "negative");
    text = sl_row_text(row, SL_ROLE_DETECTED, scratch);
    marks.unseen |= *text && sl_truth_from_text(text) == 0;
    return marks;
}

static bool is_sound(const brightness *mag, const row_marks *marks)
{
    return mag->state == MEASURED && mag->error < SOUND_MAG_ERR && !marks->is_limit &&
           !marks->unseen;
}

static double flux_offset(const brightness *flux, const brightness *mag)
{
    return sl_mag_from_flux(fabs(flux->value)) - mag->value;
}

/* A date in UTC, as "2023-02-10T04:48:00.5", or with a blank for the T. */
static bool read_date(const char *text, double *jd)
{
    struct tm date = {0};
    const char *rest = strptime(text, "%Y-%m-%d", &date);
    double seconds = 0;
    if (rest && (*rest == 'T' || *rest == ' '))
        rest = strptime(rest + 1, "%H:%M", &date);
    char *end = (char *)rest;
    if (rest && *rest == ':')
        seconds = sl_strtod(rest + 1, &end);
    if (!end || (*end && sl_word_position(end, "Z +00 +00:00") < 0) ||
        !(seconds >= 0 && seconds < 61))
        return false;
    *jd = SL_UNIX_EPOCH_JD + ((double)timegm(&date) + seconds) / SL_SECONDS_PER_DAY;
    return true;
}

/* NULL, or what is wrong with the cell. */
static const char *read_time(const sl_row *row, double *jd)
{
    char scratch[SL_CELL_SCRATCH];
    sl_cell_kind kind = sl_row_number(row, SL_ROLE_TIME, jd);
    if (kind == SL_CELL_AMBIGUOUS)
        return why_no_number(kind);
    if (kind == SL_CELL_OTHER)
        read_date(sl_row_text(row, SL_ROLE_TIME, scratch), jd);
    else if (*jd < LAST_MJD && strcasestr(row->roles->columns[SL_ROLE_TIME]->name, "tai"))
        *jd = sl_rubin_jd(*jd);
    else if (*jd < LAST_MJD)
        *jd += SL_MJD_ZERO;
    bool likely = *jd > SL_MJD_ZERO + FIRST_MJD && *jd < SL_MJD_ZERO + LAST_MJD;
    return likely ? NULL : "neither a JD nor an MJD";
}

static sl_row_reading fault_in(sl_role role, const char *fault)
{
    return (sl_row_reading){SL_GIVES_FAULT, .role = role, .fault = fault};
}

/* The first of the magnitudes that can be a limit. */
static sl_row_reading limit_of(double mag, double otherwise, double last)
{
    mag = is_limit_mag(mag) ? mag : is_limit_mag(otherwise) ? otherwise : last;
    if (!is_limit_mag(mag))
        return (sl_row_reading){SL_GIVES_NOTHING};
    return (sl_row_reading){.point = sl_point_of_limit(0, 0, mag)};
}

static sl_row_reading point_of_mag(const sl_row *row, const brightness *mag, bool negative)
{
    sl_point point = sl_point_of_mag(0, 0, mag->value, mag->error, negative || mag->negative);
    if (row->plan->layout->forced)
        point = sl_point_of_flux(0, 0, point.flux, point.flux_err, false);
    return (sl_row_reading){.point = point};
}

/* For a row that has no flux to give. */
static sl_row_reading from_mag(const sl_row *row, const brightness *mag, const brightness *flux,
                               const row_marks *marks)
{
    const sl_layout *layout = row->plan->layout;
    if (mag->state == MEASURED)
        return point_of_mag(row, mag, marks->negative);
    if (mag->state == FAULTY)
        return fault_in(mag->role, mag->fault);
    if (mag->state == UNSURE) {
        if (mag->value == marks->limit || layout->no_error == SL_NO_ERROR_IS_LIMIT)
            return limit_of(mag->value, NAN, NAN);
        if (!mag->fault || layout->no_error == SL_NO_ERROR_IS_USUAL)
            return (sl_row_reading){SL_GIVES_NO_ERROR};
        return fault_in(mag->role, mag->fault);
    }
    /* Where everything is measured, a row without a value is a failure, and shows no limit. */
    const sl_column *const *columns = row->roles->columns;
    bool all_measured = layout->forced || (columns[SL_ROLE_FLUX] && !columns[SL_ROLE_MAG]);
    return limit_of(all_measured ? NAN : marks->limit,
                    layout->forced ? NAN : sl_mag_from_flux(SL_LIMIT_SIGMAS * flux->error), NAN);
}

static sl_row_reading read_brightness(const sl_row *row)
{
    brightness mag = read_mag(row), flux = read_flux(row);
    row_marks marks = read_marks(row);
    if (marks.faulty != SL_ROLE_COUNT && (mag.state != ABSENT || flux.state != ABSENT))
        return fault_in(marks.faulty, "neither true nor false");
    if (marks.is_limit || flux.state == BOUND || (flux.state != MEASURED && mag.state == BOUND)) {
        double bound =
            flux.state == BOUND ? flux.value : fmax(flux.value, SL_LIMIT_SIGMAS * flux.error);
        return limit_of(mag.value, marks.limit, sl_mag_from_flux(bound));
    }
    if (flux.state != ABSENT && is_sound(&mag, &marks) &&
        !(flux.state == MEASURED && fabs(flux_offset(&flux, &mag)) <= fmax(0.5, 4 * mag.error))) {
        sl_row_reading reading = point_of_mag(row, &mag, marks.negative);
        reading.odd_flux = true;
        return reading;
    }
    if (flux.state == MEASURED)
        return (sl_row_reading){.point =
                                    sl_point_of_flux(0, 0, flux.value, flux.error, marks.negative)};
    if (marks.unseen)
        return mag.state == MEASURED ? limit_of(marks.limit, mag.value, NAN)
                                     : limit_of(mag.value, marks.limit, NAN);
    return flux.state == ABSENT ? from_mag(row, &mag, &flux, &marks)
                                : fault_in(flux.role, flux.fault);
}

sl_row_reading sl_row_read(const sl_row *row, starling_band band)
{
    sl_row_reading reading = read_brightness(row);
    if (reading.yield != SL_GIVES_POINT)
        return reading;
    reading.point.band = (uint8_t)band;
    const char *fault = read_time(row, &reading.point.jd);
    return fault ? fault_in(SL_ROLE_TIME, fault) : reading;
}

static bool breaks(const sl_quality_rule *rule, const sl_column *column, const sl_row *row)
{
    char scratch[SL_CELL_SCRATCH];
    double number;
    sl_cell_kind kind = sl_cell_number(column, row->row, row->marks, &number);
    if (is_absent(kind))
        return false;
    if (rule->test == SL_BAD_WORDS)
        return says(sl_cell_text(column, row->row, scratch), rule->words);
    if (kind != SL_CELL_NUMBER)
        return rule->test == SL_BAD_IF_SET &&
               sl_truth_from_text(sl_cell_text(column, row->row, scratch)) != 0;
    if (rule->test == SL_BAD_BITS)
        return number > 0 && number < 0x1p62 && ((int64_t)number & (int64_t)rule->low);
    return number != 0 && (rule->test == SL_BAD_IF_SET ||
                           (!is_nines(number) && (number < rule->low || number > rule->high)));
}

size_t sl_row_failed_check(const sl_row *row)
{
    const sl_plan *plan = row->plan;
    size_t check = 0;
    while (check < plan->check_count &&
           !breaks(plan->checks[check].rule, plan->checks[check].column, row))
        check++;
    return check;
}

/* A column that is called "system" may hold anything, so there only known systems count. */
const char *sl_row_other_system(const sl_row *row, char scratch[SL_CELL_SCRATCH])
{
    if (row->roles->vega)
        return "Vega";
    const char *text = sl_row_text(row, SL_ROLE_MAGSYS, scratch);
    char word[SL_WORD_SIZE];
    double number;
    if (!*text || strcasecmp(text, "ab") == 0 || is_absent(sl_text_number(text, 0, &number)))
        return NULL;
    sl_squeeze(text, strlen(text), word);
    if (sl_word_contains(word, "vega landolt johnson cousins bessel bd17 2mass stmag"))
        return text;
    if (strncmp(word, "ab", 2) == 0 || sl_word_position(word, "magab sdss ps1 unknown") >= 0)
        return NULL;
    sl_name_simplify(row->roles->columns[SL_ROLE_MAGSYS]->name, word);
    return sl_word_rank(SL_ROLE_MAGSYS, word) < SL_RARER || strcmp(word, "units") == 0 ? text
                                                                                       : NULL;
}

bool sl_row_flux_offset(const sl_row *row, double *offset)
{
    brightness mag = read_mag(row), flux = read_flux(row);
    row_marks marks = read_marks(row);
    *offset = fmin(flux_offset(&flux, &mag), FAINTEST_MAG);
    return flux.state == MEASURED && is_sound(&mag, &marks);
}

bool sl_row_mag_is_absurd(const sl_row *row, bool *absurd)
{
    brightness mag = read_mag(row);
    *absurd = mag.value < 0 || mag.value > FAINTEST_LIMIT;
    return !isnan(mag.value);
}
