/* The stamps and light curves of a report's candidates. */
#pragma once

#include "pipeline/pipeline.h"
#include "report/digest.h"
#include "report/search.h"

/* Searches `search->paths` until every candidate has its pictures. `gate`, if not NULL, sees each
 * candidate's alert first, and may add to its points. */
starling_status sl_pictures_draw(sl_digest *digest, sl_search *search, const sl_gate *gate,
                                 starling_error *err);
