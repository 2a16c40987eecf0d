#include "survey/ztf/features.h"

#include "survey/ztf/candidate.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* A feature is a field of the candidate, or one of these, which are numbered after them. */
enum {
    DERIVED_age = SL_ZTF_FIELD_COUNT,
    DERIVED_days_since_peak,
    DERIVED_days_to_peak,
    DERIVED_peakmag_so_far,
    DERIVED_maxmag_so_far,
    DERIVED_nnotdet,
    INPUT_COUNT
};

/* In each model's order: C takes a field of the candidate, D a derived number. */
/* clang-format off */
#define ACAI_FEATURES(C, D)                                                                        \
    C(drb) C(diffmaglim) C(ra) C(dec) C(magpsf) C(sigmapsf) C(chipsf) C(fwhm) C(sky) C(chinr)      \
    C(sharpnr) C(sgscore1) C(distpsnr1) C(sgscore2) C(distpsnr2) C(sgscore3) C(distpsnr3)          \
    C(ndethist) C(ncovhist) C(scorr) C(nmtchps) C(clrcoeff) C(clrcounc) C(neargaia)                \
    C(neargaiabright)

#define BTSBOT_FEATURES(C, D)                                                                      \
    C(sgscore1) C(distpsnr1) C(sgscore2) C(distpsnr2) C(fwhm) C(magpsf) C(sigmapsf) C(chipsf)      \
    C(ra) C(dec) C(diffmaglim) C(ndethist) C(nmtchps) D(age) D(days_since_peak) D(days_to_peak)    \
    D(peakmag_so_far) C(drb) C(ncovhist) D(nnotdet) C(chinr) C(sharpnr) C(scorr) C(sky)            \
    D(maxmag_so_far)
/* clang-format on */

#define NAME(name) #name,
#define CANDIDATE(name) SL_CANDIDATE_##name,
#define DERIVED(name) DERIVED_##name,

const char *const sl_feature_names[SL_FEATURE_SETS][SL_FEATURE_COUNT] = {
    [SL_FEATURES_ACAI] = {ACAI_FEATURES(NAME, NAME)},
    [SL_FEATURES_BTSBOT] = {BTSBOT_FEATURES(NAME, NAME)},
};

static const uint8_t feature_inputs[SL_FEATURE_SETS][SL_FEATURE_COUNT] = {
    [SL_FEATURES_ACAI] = {ACAI_FEATURES(CANDIDATE, DERIVED)},
    [SL_FEATURES_BTSBOT] = {BTSBOT_FEATURES(CANDIDATE, DERIVED)},
};

static const char *const set_names[SL_FEATURE_SETS] = {"ACAI", "BTSbot"};

/* As in BTSbot's training: all detections up to the alert, in any band, and no forced points. */
static void derive(const sl_photometry *curve, bool strong_only, double inputs[INPUT_COUNT])
{
    inputs[DERIVED_nnotdet] = inputs[SL_CANDIDATE_ncovhist] - inputs[SL_CANDIDATE_ndethist];

    const sl_point *peak = NULL;
    double start = inputs[SL_CANDIDATE_jdstarthist];
    float faintest = -INFINITY;
    for (size_t i = 0; i < curve->count; i++) {
        const sl_point *point = &curve->points[i];
        if (point->kind != SL_KIND_DETECTION || (strong_only && point->weak))
            continue;
        if (!peak)
            start = fmin(start, point->jd);
        if (!peak || point->mag < peak->mag)
            peak = point;
        faintest = SL_MAX(faintest, point->mag);
    }
    if (!peak)
        return;
    inputs[DERIVED_age] = inputs[SL_CANDIDATE_jd] - start;
    inputs[DERIVED_days_since_peak] = inputs[SL_CANDIDATE_jd] - peak->jd;
    inputs[DERIVED_days_to_peak] = peak->jd - start;
    inputs[DERIVED_peakmag_so_far] = peak->mag;
    inputs[DERIVED_maxmag_so_far] = faintest;
}

bool sl_features_compute(const sl_alert *alert, const sl_light_curves *curves,
                         const sl_boom_rules *rules, sl_feature_set set,
                         float features[SL_FEATURE_COUNT], sl_reasons *reasons)
{
    double inputs[INPUT_COUNT];
    for (int input = 0; input < INPUT_COUNT; input++) {
        bool given = input < SL_ZTF_FIELD_COUNT &&
                     sl_candidate_has(&alert->candidate, (sl_candidate_field)input);
        inputs[input] = given ? alert->candidate.values[input] : NAN;
    }
    if (set == SL_FEATURES_BTSBOT)
        derive(&curves->own, rules->strong_btsbot, inputs);

    char missing[SL_FEATURE_COUNT * sizeof ", days_since_peak"]; /* the longest name */
    size_t used = 0;
    for (int feature = 0; feature < SL_FEATURE_COUNT; feature++) {
        double value = inputs[feature_inputs[set][feature]];
        if (fabs(value) <= FLT_MAX)
            features[feature] = (float)value;
        else
            used += (size_t)snprintf(missing + used, sizeof missing - used, "%s%s",
                                     used ? ", " : "", sl_feature_names[set][feature]);
    }
    if (used == 0)
        return true;
    memset(features, 0, SL_FEATURE_COUNT * sizeof *features);
    sl_reasons_add(reasons, SL_REASON_MISSING_FEATURE, "%s needs %s", set_names[set], missing);
    return false;
}
