/* Results back from CSV. */
#pragma once

#include "results/reader.h"

sl_reader_opener sl_csv_results_open;
