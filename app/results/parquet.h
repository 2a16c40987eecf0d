/* Results as Parquet, with units and meanings where astropy and TOPCAT look for them. */
#pragma once

#include "results/whole_sink.h"

bool sl_is_parquet(sl_bytes start);
sl_whole_writer sl_write_parquet;
