/* Writes a report from the alerts that pass through a run. */
#pragma once

#include "pipeline/sink.h"
#include "report/page.h"

/* Puts a sink in front of `*output`, for the caller to close in any case. Takes over `schema`. The
 * page is written once the output has closed well, unless it was abandoned. A stream's page is also
 * rewritten as alerts come; `listener` hears of a rewrite that fails, which does not stop the run.
 */
starling_status sl_page_sink_open(const sl_page *page, sl_schema *schema, sl_listener listener,
                                  sl_sink **output, starling_error *err);
