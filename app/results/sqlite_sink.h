/* Results into SQLite. */
#pragma once

#include "results/output_options.h"

sl_sink_opener sl_sqlite_sink_open;
