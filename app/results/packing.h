/* Results in little memory, for one process to keep and to read back. */
#pragma once

#include "record/fields.h"

/* Appends the words in which `result` differs from `blank`, and its first `added_count` added
 * values. */
void sl_result_pack(sl_buffer *packed, const sl_result *blank, const sl_result *result,
                    int added_count);

/* `added` receives as many values, whose texts are borrowed from `packed`. */
void sl_result_unpack(const uint8_t *packed, const sl_result *blank, sl_result *result,
                      sl_value *added, int added_count);
