/* A condition on a result's columns, in SQLite's language. It can read one row and nothing else. */
#pragma once

#include "record/fields.h"

enum { SL_MAX_EXPRESSION_BYTES = 1 << 20 }; /* of its text, and of any value within it */

typedef struct sl_expression sl_expression;

/* `text` is the condition, or @FILE. The schema is copied; its `absent` columns cannot be used. */
starling_status sl_expression_new(const char *text, const sl_schema *schema,
                                  sl_expression **expression, starling_error *err);
void sl_expression_free(sl_expression *expression); /* accepts NULL */

/* Whether it reads the column of this name. */
bool sl_expression_reads(const sl_expression *expression, const char *column);

/* A row for which the condition is null does not pass. For one thread at a time. */
starling_status sl_expression_test(sl_expression *expression, const sl_result *result, bool *passes,
                                   starling_error *err);

/* Fails with STARLING_BAD_ARGUMENT, and says how the column can be had or which name is near. */
starling_status sl_refuse_column(const sl_schema *schema, const char *name, starling_error *err);
