/* The cells of a table's file as the values of added columns. */
#pragma once

#include "record/fields.h"
#include "table/table_file.h"

/* The type that holds this cell, and all that `type` does. A column starts as SL_FIELD_INT64. */
sl_field_type sl_type_with_cell(sl_field_type type, const sl_file_cell *cell, unsigned marks);

/* False if the cell is not of that type. A text is borrowed from the cell. */
bool sl_cell_value(const sl_file_cell *cell, sl_field_type type, unsigned marks, sl_value *value);
