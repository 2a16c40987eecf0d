/* Many results in memory, found by candid, or by object for fits. */
#pragma once

#include "record/fields.h"

typedef struct sl_row_store sl_row_store;

sl_row_store *sl_row_store_new(const sl_schema *schema); /* NULL if memory runs out */
void sl_row_store_free(sl_row_store *store);

bool sl_row_store_add(sl_row_store *store, const sl_result *result); /* false: out of memory */

/* Ends the adding. Of rows with one key the first is kept; returns how many are. */
size_t sl_row_store_seal(sl_row_store *store);

typedef enum { SL_ROW_FOUND, SL_ROW_ABSENT, SL_ROW_TAKEN_BEFORE } sl_row_lookup;

/* Gives the row with the key of `like`, once. */
sl_row_lookup sl_row_store_take(sl_row_store *store, const sl_result *like, sl_result *result);
