#include "base/sky.h"

#include <math.h>
#include <string.h>

sl_direction sl_direction_of(double ra, double dec)
{
    double level = cos(dec * SL_DEGREE);
    return (sl_direction){
        {level * cos(ra * SL_DEGREE), level * sin(ra * SL_DEGREE), sin(dec * SL_DEGREE)}};
}

double sl_chord_squared_of_angle(double degrees)
{
    double chord = 2 * sin(fmin(degrees, 180) * SL_DEGREE / 2);
    return chord * chord;
}

double sl_angle_of_chord_squared(double chord_squared)
{
    return 2 * asin(chord_squared > 4 ? 1 : sqrt(chord_squared) / 2) / SL_DEGREE;
}

/* The pole is the Hipparcos Catalogue's (ESA 1997, volume 1, section 1.5.3). */
double sl_galactic_latitude(double ra, double dec)
{
    sl_direction pole = sl_direction_of(192.85948, 27.12825), place = sl_direction_of(ra, dec);
    return 90 - sl_angle_of_chord_squared(sl_chord_squared(&pole, &place));
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

/* Moves past the first of `marks`, which are parted by bars, that stands at `*text`. */
static bool take(const char **text, const char *marks)
{
    for (size_t length; *marks; marks += length + (marks[length] != '\0')) {
        length = strcspn(marks, "|");
        if (strncmp(*text, marks, length) == 0) {
            *text += length;
            return true;
        }
    }
    return false;
}

static void skip_blanks(const char **text)
{
    while (take(text, " |\t|\u00a0"))
        ;
}

/* Sets `*whole` to false if it has a fraction, after a point or a comma. */
static double take_number(const char **text, bool *whole)
{
    double number = 0, scale = 1;
    for (; is_digit(**text); ++*text)
        number = 10 * number + (**text - '0');
    *whole = !take(text, ".|,");
    for (; is_digit(**text); ++*text)
        if (scale < 1e15) {
            number = 10 * number + (**text - '0');
            scale *= 10;
        }
    return number / scale;
}

bool sl_parse_sexagesimal(const char *text, bool is_ra, double *degrees)
{
    take(&text, "'"); /* which keeps a spreadsheet from taking it for a time or a formula */
    skip_blanks(&text);
    bool negative = take(&text, "-|\u2212|\u2013"), whole = true, marked = false, hours = is_ra;
    if (!negative)
        take(&text, "+");
    skip_blanks(&text);
    double sum = 0, unit = 1;
    int parts = 0;
    for (; parts < 3 && whole && is_digit(*text); parts++) {
        double part = take_number(&text, &whole);
        if (parts > 0 && part > 60) /* rounding does give 60.0 seconds */
            return false;
        sum += part * unit;
        unit /= 60;
        skip_blanks(&text);
        if (parts == 0 && take(&text, "h|H|\u02b0"))
            marked = hours = true;
        else if (parts == 0 && (marked = take(&text, "deg|d|D|\u00b0|\u00ba")))
            hours = false;
        else
            take(&text, parts == 0   ? ":"
                        : parts == 1 ? ":|m|M|'|\u2032|\u2019|\u1d50"
                                     : "s|S|\"|''|\u2033|\u201d|\u02e2");
        skip_blanks(&text);
    }
    *degrees = (negative ? -sum : sum) * (hours ? 15 : 1);
    return !*text && (parts > 1 || marked);
}
