/* Reads a result file of any format back, in the order of its rows. */
#pragma once

#include "results/reader.h"

/* The format is told from the contents. A SQLite file that holds both alerts and fits gives its
 * alerts. `path` is borrowed until the file is closed. */
starling_status sl_results_open(const char *path, sl_results **results, starling_error *err);

/* Refuses a path that holds anything but results, be they only some columns of them, or the columns
 * of `schema`. */
starling_status sl_results_check_replaceable(const char *path, const sl_schema *schema,
                                             starling_error *err);

/* As sl_results_open, but it also takes a file with only some of the columns, as `select` writes.
 */
starling_status sl_results_open_any(const char *path, sl_results **results, starling_error *err);
