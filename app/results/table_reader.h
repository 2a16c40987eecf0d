/* Results back from any file that the reader of tables knows: Parquet, FITS, ECSV or VOTable. */
#pragma once

#include "results/reader.h"

sl_reader_opener sl_table_results_open;
