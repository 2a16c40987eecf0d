/* Rows in aligned columns, for people to read. */
#pragma once

#include <stdio.h>

#include "pipeline/sink.h"
#include "record/fields.h"

/* Borrows `schema`. The table is printed when the sink closes, unless it is abandoned. */
starling_status sl_text_table_open(const sl_schema *schema, FILE *out, sl_sink **sink,
                                   starling_error *err);
