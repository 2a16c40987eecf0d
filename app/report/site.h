/* Where a report's reader observes from. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *name;           /* static; NULL if there is no site */
    double latitude, longitude; /* degrees north and east */
} sl_site;

/* An observatory's or a telescope's name, or "LAT,LON" in degrees. */
starling_status sl_site_parse(const char *text, sl_site *site, starling_error *err);
