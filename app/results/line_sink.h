/* Results as CSV or JSON Lines. */
#pragma once

#include "results/output_options.h"

sl_sink_opener sl_csv_sink_open, sl_json_sink_open;
