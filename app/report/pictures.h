/* The stamps and light curves of a report's candidates. */
#pragma once

#include "report/digest.h"
#include "report/search.h"

/* Searches until every candidate has its pictures, or the packets end. */
starling_status sl_pictures_draw(sl_digest *digest, sl_search *search, starling_error *err);
