/* Which object the rows of a table belong to. */
#pragma once

#include "table/curve_set.h"
#include "table/photometry/rows.h"
#include "table/table_file.h"

/* Drops a column of ids that holds something else, such as a number for each row.
 * STARLING_BAD_INPUT if it is dropped though the rows are of several stars. */
starling_status sl_doubt_ids(const sl_table *table, sl_row *row, sl_roles *roles,
                             starling_error *err);

/* The first row whose id all rows that have one share; or the count of rows. */
size_t sl_row_of_only_id(const sl_table *table, const sl_column *ids);

/* NULL for a good id, else what is wrong with it. */
const char *sl_id_fault(const char *id);

/* The file's name without its folder and extension, numbered if an object already has that. */
void sl_name_after_file(const sl_curve_set *set, const char *path, char id[SL_NAME_SIZE]);

/* The object of a table with no column of ids: the one that the header names, or else `file_id`,
 * with the table's place if the file has several objects. */
void sl_name_after_table(const sl_table_file *file, const char *file_id, char id[SL_NAME_SIZE]);

/* "BASE-suffix", with the base shortened to fit. */
void sl_name_with_suffix(const char *base, const char *suffix, char id[SL_NAME_SIZE]);
