#include "table/positions.h"

#include "base/buffer.h"
#include "base/sky.h"

#include <math.h>
#include <string.h>
#include <strings.h>

enum { NAME_SIZE = 64 };
enum { PLAIN = 100, PREFIXED = 50 }; /* ranks of names */

typedef struct {
    const char *title;
    const char *stems[5];
    const char *parts[3], *sign;
} coordinate;

static const coordinate right_ascension = {
    "right ascension", {"rightascension", "alpha", "ra"}, {"RAh", "RAm", "RAs"}};
static const coordinate declination = {
    "declination", {"declination", "delta", "decl", "dec", "de"}, {"DEd", "DEm", "DEs"}, "DE-"};

/* What may follow a stem. Errors, offsets and other equinoxes may not. */
static const struct {
    const char *word;
    double degrees;
} endings[] = {{"j2000"},
               {"2000"},
               {"icrs"},
               {"fk5"},
               {"degrees", 1},
               {"degree", 1},
               {"deg", 1},
               {"hours", 15},
               {"hrs", 15},
               {"hr", 15},
               {"radians", 180 / M_PI},
               {"rad", 180 / M_PI},
               {"hhmmss"},
               {"ddmmss"},
               {"hms"},
               {"dms"},
               {"sexagesimal"},
               {"sex"},
               {"string"},
               {"str"},
               {"mean"},
               {"stack"},
               {"decimal"},
               {"j"},
               {"d"},
               {"h", 15},
               {"0"}};

/* Its letters and digits, in lower case. */
static void squeeze(const char *name, char plain[NAME_SIZE])
{
    size_t length = 0;
    for (; *name && length + 1 < NAME_SIZE; name++)
        if ((*name >= '0' && *name <= '9') || ((*name | 32) >= 'a' && (*name | 32) <= 'z'))
            plain[length++] = (char)(*name | 32);
    plain[length] = '\0';
}

/* PLAIN less one for each ending, or 0. */
static int rank_whole(const coordinate *wanted, const char *name, double *degrees)
{
    char plain[NAME_SIZE];
    squeeze(name, plain);
    for (size_t stem = 0; stem < SL_COUNT(wanted->stems) && wanted->stems[stem]; stem++) {
        size_t length = strlen(wanted->stems[stem]);
        if (strncmp(plain, wanted->stems[stem], length) != 0)
            continue;
        const char *rest = plain + length;
        int rank = PLAIN;
        *degrees = 1;
        for (size_t i = 0; *rest && i < SL_COUNT(endings);) {
            length = strlen(endings[i].word);
            if (strncmp(rest, endings[i].word, length) != 0) {
                i++;
                continue;
            }
            *degrees = endings[i].degrees ? endings[i].degrees : *degrees;
            rest += length;
            rank--;
            i = 0;
        }
        /* Alone, these two are as likely a slope and a difference. */
        bool vague = strcmp(plain, "alpha") == 0 || strcmp(plain, "delta") == 0;
        if (!*rest)
            return vague ? 1 : rank;
    }
    return 0;
}

/* Also takes coord.ra, target_ra and objRA, but not the error e_RA or the motion pm_ra. */
static int rank_name(const coordinate *wanted, const char *name, double *degrees)
{
    static const char *const prefixes[] = {
        "coord", "skycoord", "position", "pos",  "target", "object",    "obj",   "source", "src",
        "mean",  "galaxy",   "gal",      "host", "sn",     "transient", "j2000", "main",   "i:"};
    int rank = rank_whole(wanted, name, degrees);
    for (size_t i = 0; !rank && i < SL_COUNT(prefixes); i++)
        if (strncasecmp(name, prefixes[i], strlen(prefixes[i])) == 0 &&
            rank_whole(wanted, name + strlen(prefixes[i]), degrees) > PREFIXED)
            rank = PREFIXED - (int)i;
    return rank;
}

int sl_rate_positions(const void *context, const char *const *names, size_t count)
{
    (void)context;
    bool ra = false, dec = false;
    for (size_t i = 0; i < count; i++) {
        ra = ra || rank_name(&right_ascension, names[i], &(double){0});
        dec = dec || rank_name(&declination, names[i], &(double){0});
    }
    return ra && dec ? SL_TABLE_SUFFICES : ra + dec;
}

static int column_named(const sl_table_file *file, const char *name)
{
    for (size_t i = 0; name && i < file->column_count; i++)
        if (strcasecmp(file->columns[i].name, name) == 0)
            return (int)i;
    return -1;
}

static double degrees_in(const char *unit, double otherwise)
{
    static const struct {
        const char *name;
        double degrees;
    } units[] = {{"deg", 1},          {"degree", 1},          {"degrees", 1},
                 {"rad", 180 / M_PI}, {"radian", 180 / M_PI}, {"radians", 180 / M_PI},
                 {"h", 15},           {"hour", 15},           {"hours", 15},
                 {"hourangle", 15},   {"arcmin", 1.0 / 60},   {"arcsec", 1.0 / 3600}};
    for (size_t i = 0; i < SL_COUNT(units); i++)
        if (strcasecmp(unit, units[i].name) == 0)
            return units[i].degrees;
    return otherwise;
}

static starling_status find(const sl_table_file *file, const coordinate *wanted,
                            sl_angle_columns *found, starling_error *err)
{
    *found = (sl_angle_columns){{-1, -1, -1}, -1};
    int best = 0;
    for (size_t i = 0; i < file->column_count; i++) {
        double degrees;
        int rank = rank_name(wanted, file->columns[i].name, &degrees);
        if (rank > best) {
            best = rank;
            found->parts[0] = (int)i;
            found->degrees = degrees_in(file->columns[i].unit, degrees);
        }
    }
    if (best && found->parts[0] == column_named(file, wanted->parts[0])) {
        found->parts[1] = column_named(file, wanted->parts[1]);
        found->parts[2] = column_named(file, wanted->parts[2]);
        found->sign = column_named(file, wanted->sign);
    }
    if (best)
        return STARLING_OK;
    sl_buffer names = {0};
    for (size_t i = 0; i < SL_MIN(file->column_count, 12); i++)
        sl_buffer_printf(&names, "%s%.24s", i ? ", " : "", file->columns[i].name);
    sl_error_set(err, STARLING_BAD_INPUT,
                 "no column holds the %s: name the two columns ra and dec. It has %s%s",
                 wanted->title, sl_buffer_string(&names), file->column_count > 12 ? ", ..." : "");
    sl_buffer_free(&names);
    return STARLING_BAD_INPUT;
}

starling_status sl_positions_find(const sl_table_file *file, sl_position_columns *columns,
                                  starling_error *err)
{
    SL_TRY(find(file, &right_ascension, &columns->ra, err));
    return find(file, &declination, &columns->dec, err);
}

/* An angle has no thousands, so a comma is a decimal mark. */
static bool read_number(const sl_file_cell *cell, double *number)
{
    bool comma = cell->kind == SL_HOLDS_TEXT && strchr(cell->text, ',');
    return sl_file_cell_number(cell, comma ? SL_DECIMAL_COMMA : SL_DECIMAL_POINT, number) ==
           SL_CELL_NUMBER;
}

static bool read_angle(const sl_table_file *file, const sl_angle_columns *at, bool is_ra,
                       double *degrees)
{
    const sl_file_cell *first = &file->columns[at->parts[0]].cell;
    if (!read_number(first, degrees))
        return first->kind == SL_HOLDS_TEXT && sl_parse_sexagesimal(first->text, is_ra, degrees);
    bool negative = signbit(*degrees);
    if (at->sign >= 0)
        negative |=
            *sl_file_cell_text(&file->columns[at->sign].cell, (char[SL_CELL_SCRATCH]){0}) == '-';
    double size = fabs(*degrees), part;
    for (int i = 1; i < 3; i++)
        if (at->parts[i] >= 0 && read_number(&file->columns[at->parts[i]].cell, &part))
            size += part / (i == 1 ? 60 : 3600);
    *degrees = (negative ? -size : size) * at->degrees;
    return true;
}

static starling_status read_within(const sl_table_file *file, const sl_angle_columns *at,
                                   bool is_ra, double *degrees, starling_error *err)
{
    if (read_angle(file, at, is_ra, degrees) && fabs(*degrees) <= (is_ra ? 360 : 90) + 1e-5)
        return STARLING_OK;
    const sl_file_column *column = &file->columns[at->parts[0]];
    return sl_fail(err, STARLING_BAD_INPUT, "%.40s is \"%.40s\", which is no %s", column->name,
                   sl_file_cell_text(&column->cell, (char[SL_CELL_SCRATCH]){0}),
                   (is_ra ? &right_ascension : &declination)->title);
}

starling_status sl_positions_read(const sl_table_file *file, const sl_position_columns *columns,
                                  double *ra, double *dec, starling_error *err)
{
    SL_TRY(read_within(file, &columns->ra, true, ra, err));
    return read_within(file, &columns->dec, false, dec, err);
}
