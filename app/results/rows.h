/* One result as a line of JSON or CSV. Each function appends, and adds no newline. */
#pragma once

#include "record/fields.h"

void sl_json_row(sl_buffer *line, const sl_schema *schema, const sl_result *result);

/* A column that is NULL is left empty. */
void sl_csv_cells(sl_buffer *line, const sl_field *const *columns, int count,
                  const sl_result *result);

/* Undoes the apostrophe by which sl_csv_cells keeps a spreadsheet from running a cell. */
const char *sl_csv_unguard(const char *cell);
