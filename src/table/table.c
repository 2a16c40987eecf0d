#include "table/table.h"

#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_NUMBER_LENGTH = 100 };

const char *sl_key_value(const sl_table_key *keys, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(keys[i].name, name) == 0)
            return keys[i].value;
    return NULL;
}

const char *sl_number_text(double number, char scratch[SL_CELL_SCRATCH])
{
    snprintf(scratch, SL_CELL_SCRATCH, "%.17g", number);
    char *comma = strchr(scratch, ',');
    if (comma)
        *comma = '.';
    return scratch;
}

const char *sl_cell_text(const sl_column *column, size_t row, char scratch[SL_CELL_SCRATCH])
{
    if (column->numbers)
        return isnan(column->numbers[row]) ? "" : sl_number_text(column->numbers[row], scratch);
    if (!column->texts || (column->codes && column->codes[row] < 0))
        return "";
    const char *text = column->texts[column->codes ? (size_t)column->codes[row] : row];
    return text ? text : "";
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

/* The length of the thousands separator that `text` starts with, if three digits follow it. */
static size_t group_separator(const char *text, char decimal_mark)
{
    static const char *const separators[] = {",", ".", " ", "'", "\u00a0", "\u202f", "\u2019"};
    for (size_t i = 0; i < SL_COUNT(separators) && *text && *text != decimal_mark; i++) {
        size_t length = strlen(separators[i]);
        if (strncmp(text, separators[i], length) == 0 && strspn(text + length, "0123456789") == 3)
            return length;
    }
    return 0;
}

/* Most numbers are up to 15 digits around a point. Those digits and a power of ten are both exact
 * as doubles, so their quotient is rounded as strtod would round it. */
static bool parse_short(const char *text, double *number)
{
    static const double powers[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    int64_t whole = 0;
    size_t digits = 0;
    const char *at = text + (*text == '-'), *point = NULL;
    for (; *at; at++) {
        if (is_digit(*at) && ++digits < SL_COUNT(powers))
            whole = 10 * whole + (*at - '0');
        else if (*at == '.' && !point)
            point = at;
        else
            return false;
    }
    double size = (double)whole / powers[point ? at - point - 1 : 0];
    *number = *text == '-' ? -size : size;
    return digits > 0;
}

static bool parse(const char *text, char decimal_mark, double *number)
{
    if (decimal_mark == '.' && parse_short(text, number))
        return true;
    if (strnlen(text, MAX_NUMBER_LENGTH) == MAX_NUMBER_LENGTH)
        return false;
    char plain[MAX_NUMBER_LENGTH];
    char *out = plain;
    if (strncmp(text, "\u2212", 3) == 0) {
        *out++ = '-';
        text += 3;
    } else if (*text == '-' || *text == '+') {
        *out++ = *text++;
    }

    const char *digits = text;
    while (is_digit(*text))
        *out++ = *text++;
    bool may_group = text > digits && text <= digits + 3 && *digits != '0';
    for (size_t gap; may_group && (gap = group_separator(text, decimal_mark)) > 0; text += gap + 3)
        out = mempcpy(out, text + gap, 3);

    if (*text == decimal_mark) {
        *out++ = '.';
        text++;
    }
    for (; is_digit(*text) || *text == 'e' || *text == 'E' || *text == '+' || *text == '-'; text++)
        *out++ = *text;
    *out = '\0';
    if (*text || out == plain)
        return false;

    char *end;
    *number = sl_strtod(plain, &end);
    return end == out && isfinite(*number);
}

unsigned sl_decimal_marks_with(unsigned marks, const char *text)
{
    bool news = (!(marks & SL_DECIMAL_POINT) && strchr(text, '.')) ||
                (!(marks & SL_DECIMAL_COMMA) && strchr(text, ','));
    double number;
    bool point = news && parse(text, '.', &number), comma = news && parse(text, ',', &number);
    return point == comma ? marks : marks | (point ? SL_DECIMAL_POINT : SL_DECIMAL_COMMA);
}

unsigned sl_column_decimal_marks(const sl_column *column, size_t row_count)
{
    unsigned marks = 0;
    char scratch[SL_CELL_SCRATCH];
    for (size_t row = 0; !column->numbers && row < row_count; row++)
        marks = sl_decimal_marks_with(marks, sl_cell_text(column, row, scratch));
    return marks;
}

sl_cell_kind sl_text_number(const char *text, unsigned marks, double *number)
{
    bool point = parse(text, '.', number);
    if (point && (marks == SL_DECIMAL_POINT || (!(marks & SL_DECIMAL_COMMA) && !strchr(text, ','))))
        return SL_CELL_NUMBER;
    double with_comma;
    if (parse(text, ',', &with_comma)) {
        /* Among both marks, "1.234" is taken at its word and "1,234" is not. */
        if (point && marks != SL_DECIMAL_COMMA)
            return strchr(text, ',') ? SL_CELL_AMBIGUOUS : SL_CELL_NUMBER;
        *number = with_comma;
        return SL_CELL_NUMBER;
    }
    if (point)
        return SL_CELL_NUMBER;

    static const char *const blanks[] = {"",       "null", "none", "na",  "n/a",
                                         "#n/a",   "<na>", "-",    "--",  "\u2013",
                                         "\u2014", "...",  "---",  "\\N", "\\nodata"};
    for (size_t i = 0; i < SL_COUNT(blanks); i++)
        if (strcasecmp(text, blanks[i]) == 0)
            return SL_CELL_EMPTY;
    return strcasecmp(text + (*text == '-'), "nan") == 0 ? SL_CELL_NAN : SL_CELL_OTHER;
}

sl_cell_kind sl_cell_number(const sl_column *column, size_t row, unsigned marks, double *number)
{
    if (column->numbers) {
        *number = column->numbers[row];
        if (isfinite(*number))
            return SL_CELL_NUMBER;
        return isnan(*number) ? SL_CELL_EMPTY : SL_CELL_OTHER;
    }
    char scratch[SL_CELL_SCRATCH];
    return sl_text_number(sl_cell_text(column, row, scratch), marks, number);
}
