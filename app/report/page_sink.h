/* Writes a report from the alerts that pass through a run. */
#pragma once

#include "pipeline/sink.h"
#include "report/page.h"

/* Puts a sink in front of `*output`, for the caller to close in any case. Takes over `schema`. The
 * page is written once the output has closed well; an unfinished run's replaces no other. A
 * stream's page is also rewritten as alerts come, and if that fails the run goes on. */
starling_status sl_page_sink_open(const sl_page *page, sl_schema *schema, sl_listener listener,
                                  sl_sink **output, starling_error *err);
