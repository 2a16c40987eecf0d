/* The fields of an engine's results. */
#pragma once

#include "engine/engine.h"
#include "record/fields.h"

/* The standard scores are fields even if the engine does not classify. */
starling_status sl_engine_schema(const sl_engine_info *engine, sl_row_kind kind, sl_schema **schema,
                                 starling_error *err);

/* With the fields that only BOOM's database has, under all of its versions. */
starling_status sl_engine_document_schema(const sl_engine_info *engine, sl_schema **schema,
                                          starling_error *err);

/* The rule that adds this field; -1 if every version of BOOM has it, or none. */
int sl_rule_of_field(const sl_field *field);

/* Later BOOM's groups of columns are computed only if the engine's version has them, or they are
 * among these, which are given as to sl_schema_choose. */
starling_status sl_engine_compute_groups(sl_engine *engine, const char *groups,
                                         starling_error *err);
