/* Results as a FITS binary table. */
#pragma once

#include "results/whole_sink.h"

bool sl_is_fits_table(sl_bytes start);
sl_whole_writer sl_write_fits_table;
