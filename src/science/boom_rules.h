/* Where BOOM's versions differ, a switch for each difference. All zeros is BOOM of August 2026. */
#pragma once

#include "base/base.h"

/* X(name, BOOM's LSST worker has it too). Each name is a setting, and the name of a column group if
 * it adds fields. */
#define SL_BOOM_RULES(X)                                                                           \
    X(positive_photstats, true) /* they leave out the points fainter than the template */          \
    X(least_error, true)        /* of two points with one time and band, they take the better */   \
    X(null_red_chi2, true)      /* it is stored as null at two points, not as NaN */               \
    X(recent, true)                                                                                \
    X(last_day, true)                                                                              \
    X(strong_stationary, false) /* a forced point counts only from S/N 5 */                        \
    X(interlopers, false)       /* a far brighter fixed source is no rock; a comet is one */       \
    X(strong_btsbot, false)     /* its history features take detections from S/N 5 */              \
    X(decam, false)             /* its points join the multisurvey values */                       \
    X(fit_mags, false)                                                                             \
    X(span, false)                                                                                 \
    X(multisurvey, false)                                                                          \
    X(episodes, false)                                                                             \
    X(variability, false)                                                                          \
    X(geometry, false)                                                                             \
    X(outbursts, false)                                                                            \
    X(morphology, false)                                                                           \
    X(hosted, false)                                                                               \
    X(enrichment_set, false)

#define SL_RULE_MEMBER(name, of_lsst) bool name;
#define SL_RULE_ENUMERATOR(name, of_lsst) SL_RULE_##name,
enum { SL_BOOM_RULES(SL_RULE_ENUMERATOR) SL_BOOM_RULE_COUNT };

typedef union {
    struct {
        SL_BOOM_RULES(SL_RULE_MEMBER)
    };
    bool on[SL_BOOM_RULE_COUNT];
} sl_boom_rules;

extern const char *const sl_boom_rule_names[SL_BOOM_RULE_COUNT];

/* -1 if there is none. */
int sl_boom_rule_named(const char *name);

/* In the order of SL_BOOM_CHOICES. With "auto", each survey has its own default. */
typedef enum { SL_BOOM_AUTO, SL_BOOM_2026_08, SL_BOOM_2026_10, SL_BOOM_VERSIONS } sl_boom_version;
#define SL_BOOM_CHOICES "auto|2026-08|2026-10"

extern const char *const sl_boom_version_names[SL_BOOM_VERSIONS];

/* NULL for SL_BOOM_AUTO. */
const sl_boom_rules *sl_boom_rules_of(sl_boom_version version);

/* Those of October's that reach BOOM's LSST worker, which shares the light-curve code. */
extern const sl_boom_rules sl_boom_lsst_rules;
