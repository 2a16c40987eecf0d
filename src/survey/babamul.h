/* The points of BOOM's Babamul messages, which give both surveys' as fluxes in one shape. */
#pragma once

#include "survey/form.h"

extern const char *const sl_babamul_point_names[4];

sl_point_rule sl_babamul_ztf_detection, sl_babamul_ztf_forced, sl_babamul_ztf_limit;
sl_point_rule sl_babamul_rubin_detection, sl_babamul_rubin_forced, sl_babamul_rubin_limit;

/* A form's parts for the three arrays of one survey's points. `prefix` is "" or ends in a dot. */
#define SL_BABAMUL_ARRAY(path, rule) {path, SL_NAMES(sl_babamul_point_names), .point = (rule)}
#define SL_BABAMUL_POINTS(prefix, survey)                                                          \
    SL_BABAMUL_ARRAY(prefix "prv_candidates", sl_babamul_##survey##_detection),                    \
        SL_BABAMUL_ARRAY(prefix "fp_hists", sl_babamul_##survey##_forced),                         \
        SL_BABAMUL_ARRAY(prefix "prv_nondetections", sl_babamul_##survey##_limit)
