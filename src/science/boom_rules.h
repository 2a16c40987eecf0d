/* Where BOOM's versions differ, a switch for each difference. All zeros is BOOM of August 2026. */
#pragma once

#include <stdbool.h>

typedef struct {
    bool positive_photstats; /* photstats leave out the points fainter than the template */
} sl_boom_rules;

/* In the order of SL_BOOM_CHOICES. With "auto", each survey has its own default. */
typedef enum { SL_BOOM_AUTO, SL_BOOM_2026_08, SL_BOOM_2026_10 } sl_boom_version;
#define SL_BOOM_CHOICES "auto|2026-08|2026-10"

/* NULL for SL_BOOM_AUTO. */
const sl_boom_rules *sl_boom_rules_of(sl_boom_version version);
