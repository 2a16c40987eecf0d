/* Reads a result file of any format back, in the order of its rows. */
#pragma once

#include "results/reader.h"

/* The format is told from the contents. A SQLite file that holds both alerts and fits gives its
 * alerts. `path` is borrowed until the file is closed. */
starling_status sl_results_open(const char *path, sl_results **results, starling_error *err);

/* The same, but it also takes a file with only some of the columns, as `select` writes. */
starling_status sl_results_open_any(const char *path, sl_results **results, starling_error *err);
