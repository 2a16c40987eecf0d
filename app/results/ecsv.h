/* Results as astropy's ECSV 1.0. */
#pragma once

#include "results/whole_sink.h"

bool sl_is_ecsv(sl_bytes start);
sl_whole_writer sl_write_ecsv;
