/* One result as a line of JSON or CSV. Each function appends, and adds no newline. */
#pragma once

#include "record/fields.h"

void sl_json_row(sl_buffer *line, const sl_schema *schema, const sl_result *result);

void sl_csv_header(sl_buffer *line, const sl_schema *schema);
void sl_csv_row(sl_buffer *line, const sl_schema *schema, const sl_result *result);

/* Undoes the apostrophe by which sl_csv_row keeps a spreadsheet from running a cell. */
const char *sl_csv_unguard(const char *cell);
