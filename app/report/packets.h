/* Finds the packets of a report's objects again, since results hold no stamps or points. */
#pragma once

#include "report/digest.h"
#include "report/search.h"

/* Searches until every listed object has its pictures, or the packets end. */
starling_status sl_packets_draw(sl_digest *digest, sl_search *search, int threads,
                                starling_error *err);
