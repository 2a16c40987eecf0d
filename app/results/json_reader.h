/* Results back from JSON Lines. */
#pragma once

#include "results/reader.h"

bool sl_is_json_lines(sl_bytes start);
sl_reader_opener sl_json_results_open;
