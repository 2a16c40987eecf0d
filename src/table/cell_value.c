#include "table/cell_value.h"

#include "base/text.h"

#include <math.h>
#include <string.h>
#include <strings.h>

static bool is_blank(sl_cell_kind kind) { return kind == SL_CELL_EMPTY || kind == SL_CELL_NAN; }

sl_field_type sl_type_with_cell(sl_field_type type, const sl_file_cell *cell, unsigned marks)
{
    if (type == SL_FIELD_TEXT || cell->kind != SL_HOLDS_TEXT)
        return cell->kind == SL_HOLDS_NUMBER ? sl_wider_type(type, SL_FIELD_DOUBLE) : type;
    sl_field_type plain = sl_type_of_cell(cell->text);
    if (plain != SL_FIELD_TEXT)
        return sl_wider_type(type, plain);
    sl_cell_kind kind = sl_text_number(cell->text, marks, &(double){0});
    if (is_blank(kind))
        return type;
    /* Such as 0,5 or −1.5. Whole numbers that get here, such as 007, are names. */
    return kind == SL_CELL_NUMBER && strpbrk(cell->text, ".,\u2212") ? SL_FIELD_DOUBLE
                                                                     : SL_FIELD_TEXT;
}

bool sl_cell_value(const sl_file_cell *cell, sl_field_type type, unsigned marks, sl_value *value)
{
    *value = (sl_value){.null = cell->kind == SL_HOLDS_NULL};
    bool is_text = cell->kind == SL_HOLDS_TEXT;
    if (value->null)
        return true;
    if (type > SL_FIELD_DOUBLE) {
        value->text = is_text ? cell->text : NULL;
        return is_text;
    }
    if (type <= SL_FIELD_INT64) {
        value->integer = is_text ? strcasecmp(cell->text, "true") == 0 : cell->integer;
        if (is_text ? value->integer || strcasecmp(cell->text, "false") == 0 ||
                          sl_parse_integer(cell->text, &value->integer)
                    : cell->kind == SL_HOLDS_INTEGER)
            return true;
    }
    sl_cell_kind kind = sl_file_cell_number(cell, marks, &value->number);
    value->null = kind != SL_CELL_NUMBER;
    if (value->null) /* an infinity is null too */
        return is_blank(kind) || !is_text || sl_type_of_cell(cell->text) == SL_FIELD_DOUBLE;
    if (type > SL_FIELD_INT64)
        return true;
    /* pandas makes floats of integers that have a null among them. */
    bool exact = fabs(value->number) <= 0x1p53 && value->number == floor(value->number);
    *value = (sl_value){.integer = exact ? (int64_t)value->number : 0};
    return exact;
}
