/* Results back from SQLite. */
#pragma once

#include "results/reader.h"

bool sl_is_sqlite(sl_bytes start);
sl_reader_opener sl_sqlite_results_open;
