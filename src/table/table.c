#include "table/table.h"

#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_NUMBER_LENGTH = 100 };

const char *sl_cell_text(const sl_column *column, size_t row, char scratch[SL_CELL_SCRATCH])
{
    if (column->numbers) {
        if (isnan(column->numbers[row]))
            return "";
        snprintf(scratch, SL_CELL_SCRATCH, "%.17g", column->numbers[row]);
        return scratch;
    }
    if (column->codes && column->codes[row] < 0)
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

static bool parse(const char *text, char decimal_mark, double *number)
{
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

unsigned sl_column_decimal_marks(const sl_column *column, size_t row_count)
{
    unsigned marks = 0;
    for (size_t row = 0; !column->numbers && row < row_count; row++) {
        char scratch[SL_CELL_SCRATCH];
        const char *text = sl_cell_text(column, row, scratch);
        bool news = (!(marks & SL_DECIMAL_POINT) && strchr(text, '.')) ||
                    (!(marks & SL_DECIMAL_COMMA) && strchr(text, ','));
        double number;
        bool point = news && parse(text, '.', &number), comma = news && parse(text, ',', &number);
        if (point != comma)
            marks |= point ? SL_DECIMAL_POINT : SL_DECIMAL_COMMA;
    }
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

    static const char *const blanks[] = {"",     "null", "none", "na",     "n/a",    "#n/a",
                                         "<na>", "-",    "--",   "\u2013", "\u2014", "..."};
    for (size_t i = 0; i < SL_COUNT(blanks); i++)
        if (strcasecmp(text, blanks[i]) == 0)
            return SL_CELL_EMPTY;
    return strcasecmp(text, "nan") == 0 ? SL_CELL_NAN : SL_CELL_OTHER;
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
