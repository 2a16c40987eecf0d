/* Points, light curves, flags, rates and features. */
#include "base/random.h"
#include "record/photometry.h"
#include "support/check.h"
#include "survey/survey.h"
#include "survey/ztf/features.h"
#include "survey/ztf/points.h"

#include <string.h>

#define JD 2460750.75
enum { MAX_POINTS = 6 };

typedef struct {
    double days_ago;
    float mag, mag_err; /* a magnitude of 0 ends a list */
    starling_band band;
    sl_point_kind kind;
    int programid_less_1;
    bool negative;
    sl_survey_id survey;
} sample;

typedef struct {
    sl_alert alert;
    sl_light_curves curves;
    sl_properties properties;
    sl_property_notes notes;
} subject;

static void compute(subject *s, const sample points[MAX_POINTS], bool public_only)
{
    sl_candidate_set(&s->alert.candidate, SL_CANDIDATE_jd, JD);
    s->alert.photometry.count = 0;
    for (const sample *p = points; p && p < points + MAX_POINTS && p->mag != 0; p++) {
        sl_point point =
            sl_point_new(JD - p->days_ago, p->band, p->programid_less_1 + 1, p->survey, p->kind);
        point.mag = p->mag;
        point.mag_err = p->mag_err;
        point.flux = point.flux_err = 1;
        point.negative = p->negative;
        point.state = SL_POINT_USABLE;
        assert_true(sl_photometry_add(&s->alert.photometry, point));
    }
    assert_true(sl_light_curves_build(&s->curves, &s->alert, public_only));
    sl_properties_explain(&s->alert, &s->curves, NULL, &s->properties, &s->notes);
}

static void release(subject *s)
{
    sl_alert_free(&s->alert);
    sl_light_curves_free(&s->curves);
}

static void test_history_points(void **state)
{
    (void)state;
    enum { DROPPED = -1 };
    const struct {
        const char *why;
        sl_history_reading reading;
        int want;
    } cases[] = {
        {"a detection", {JD, 1, 1, 19, 0.1f, 20, true, true}, SL_POINT_USABLE},
        {"a detection needs no limit", {JD, 3, 1, 19, 0.1f, NAN, 20, true}, SL_POINT_USABLE},
        {"a limit", {JD, 2, 1, NAN, NAN, 20}, SL_POINT_UPPER_LIMIT},
        {"no limit either", {JD, 2, 1, NAN, NAN, NAN}, DROPPED},
        {"no sign", {JD, 1, 1, 19, 0.1f, 20}, DROPPED},
        {"a sign alone", {JD, 1, 1, NAN, NAN, 20, true}, DROPPED},
        {"an unknown filter", {JD, 4, 1, 19, 0.1f, 20, true}, DROPPED},
        {"an infinite magnitude", {JD, 1, 1, INFINITY, 0.1f, 20, true}, SL_POINT_NO_MAGNITUDE},
    };
    for (size_t i = 0; i < SL_COUNT(cases); i++) {
        sl_point point;
        int got = sl_point_from_history(&cases[i].reading, &point) ? point.state : DROPPED;
        CHECK(got == cases[i].want, "%s: got %d", cases[i].why, got);
    }

    const char *const signs[] = {"t", "T", "1", "True", "f", "0", "", "tr", "yes"};
    for (size_t i = 0; i < SL_COUNT(signs); i++)
        CHECK(sl_isdiffpos_is_true((sl_bytes){(const uint8_t *)signs[i], strlen(signs[i])}) ==
                  (i < 4),
              "isdiffpos \"%s\"", signs[i]);
    assert_int_equal(
        sl_point_new(JD, STARLING_BAND_G, 257, SL_SURVEY_ZTF, SL_KIND_FORCED).programid, 0);
}

static void test_forced_points(void **state)
{
    (void)state;
    enum { DROPPED = -1 };
    const struct {
        const char *why;
        sl_forced_reading reading;
        int want;
    } cases[] = {
        {"S/N 10", {JD, 2, 1, 400, 40, 26, 20, true}, SL_POINT_USABLE},
        {"S/N 3 is not above 3", {JD, 2, 1, 120, 40, 26, 20, true}, SL_POINT_LOW_SNR},
        {"flagged", {JD, 2, 1, 400, 40, 26, 20, false}, SL_POINT_BAD_PROCSTATUS},
        {"no flux", {JD, 2, 1, -99999, 40, 26, 20, true}, SL_POINT_NO_MAGNITUDE},
        {"no uncertainty", {JD, 2, 1, 400, -99999, 26, 20, true}, DROPPED},
        {"no zero point", {JD, 2, 1, 400, 40, NAN, 20, true}, DROPPED},
    };
    sl_point point;
    for (size_t i = 0; i < SL_COUNT(cases); i++) {
        int got = sl_point_from_forced(&cases[i].reading, &point) ? point.state : DROPPED;
        CHECK(got == cases[i].want, "%s: got %d", cases[i].why, got);
    }
    assert_true(
        sl_point_from_forced(&(sl_forced_reading){JD, 2, 1, -400, 40, 26, 20, true}, &point));
    assert_true(close_to(point.mag, 19.49485, 0, 1e-5) && point.negative);
    assert_true(close_to(point.mag_err, 0.108574, 0, 1e-6));
}

/* Each point's magnitude is its place in the input, so the first of equals has the least. */
static void test_merge_keeps_the_first_of_each_time_and_kind(void **state)
{
    (void)state;
    enum { TIMES = 40, KINDS = 2 };
    sl_random random = {1};
    for (int count = 0; count < 200; count++) {
        sl_photometry all = {0};
        float first[TIMES * KINDS] = {0};
        for (int i = 1; i <= count; i++) {
            int key = (int)(sl_random_bits(&random) % SL_COUNT(first));
            int time = key / KINDS;
            bool timeless = i % 17 == 0;
            sl_point point =
                sl_point_new(timeless ? NAN : (double)time, 0, 1, SL_SURVEY_ZTF, key % KINDS);
            point.mag = (float)i;
            assert_true(sl_photometry_add(&all, point));
            if (!timeless && first[key] == 0)
                first[key] = point.mag;
        }
        assert_true(sl_photometry_merge(&all));
        size_t next = 0;
        for (size_t key = 0; key < SL_COUNT(first); key++) {
            if (first[key] == 0)
                continue;
            CHECK(next < all.count && all.points[next].mag == first[key], "%d points", count);
            next++;
        }
        assert_int_equal(next, all.count);
        sl_photometry_free(&all);
    }
}

static void test_which_points_count(void **state)
{
    (void)state;
    const sample points[MAX_POINTS] = {
        {1, 11, 0.1f, .kind = SL_KIND_FORCED},          {-1, 12, 0.1f},
        {1, 13, 0.1f, .programid_less_1 = 1},           {0, 14, 0.1f},
        {1, 15, 0.1f, STARLING_BAND_R, SL_KIND_FORCED}, {5, 16, 0.1f, .survey = SL_SURVEY_RUBIN},
    };
    subject s = {0};
    compute(&s, points, false);
    const float in_order[] = {16, 13, 15, 14};
    assert_true(s.curves.measured.count == 4 && s.curves.own.count == 3);
    for (size_t i = 0; i < 4; i++)
        assert_true(s.curves.measured.points[i].mag == in_order[i] &&
                    (i == 0 || s.curves.own.points[i - 1].mag == in_order[i]));
    assert_true(s.properties.photstats.bands[0].dt == 1);
    assert_true(s.properties.multisurvey_photstats.bands[0].dt == 5);

    const sl_point *known = s.alert.photometry.points;
    assert_non_null(strstr(sl_why_point_dropped(&s.alert, &s.curves, &known[0]), "another point"));
    assert_non_null(strstr(sl_why_point_dropped(&s.alert, &s.curves, &known[1]), "later"));
    for (size_t i = 2; i < MAX_POINTS; i++)
        assert_null(sl_why_point_dropped(&s.alert, &s.curves, &known[i]));

    compute(&s, points, true);
    assert_true(s.properties.photstats.bands[0].peak_mag == 11); /* its twin is not public */
    release(&s);
}

static void test_flags(void **state)
{
    (void)state;
    enum { ROCK = 1, STAR = 2, NEAR = 4 };
#define IS(name, value)                                                                            \
    {                                                                                              \
        true, SL_CANDIDATE_##name, value                                                           \
    }
    const struct {
        const char *why;
        int want;
        struct {
            bool given;
            sl_candidate_field field;
            float value;
        } inputs[4];
    } cases[] = {
        {"nothing known", 0},
        {"an asteroid", ROCK, {IS(ssdistnr, 0), IS(ssmagnr, 18)}},
        {"12 arcsec is outside", 0, {IS(ssdistnr, 12), IS(ssmagnr, 18)}},
        {"-999 is no match", 0, {IS(ssdistnr, -999), IS(ssmagnr, 18)}},
        {"an absent magnitude is infinite", ROCK, {IS(ssdistnr, 1)}},
        {"a star", STAR, {IS(sgscore1, 0.77f), IS(distpsnr1, 2)}},
        {"0.76 is not above 0.76", 0, {IS(sgscore1, 0.76f), IS(distpsnr1, 2)}},
        {"red in z", STAR, {IS(sgscore1, 0.3f), IS(distpsnr1, 1), IS(srmag1, 21), IS(szmag1, 17)}},
        {"red in i", STAR, {IS(sgscore1, 0.3f), IS(distpsnr1, 1), IS(srmag1, 21), IS(simag1, 17)}},
        {"0.2f is not above 0.2f",
         0,
         {IS(sgscore1, 0.2f), IS(distpsnr1, 1), IS(srmag1, 21), IS(szmag1, 17)}},
        {"-999 is no colour",
         0,
         {IS(sgscore1, 0.3f), IS(distpsnr1, 1), IS(srmag1, 21), IS(szmag1, -999)}},
        {"Gaia", NEAR, {IS(neargaiabright, 20), IS(maggaiabright, 12)}},
        {"no Gaia magnitude", 0, {IS(neargaiabright, 20), IS(maggaiabright, -999)}},
        {"first neighbour", NEAR, {IS(sgscore1, 0.6f), IS(distpsnr1, 20), IS(srmag1, 15)}},
        {"second neighbour", NEAR, {IS(sgscore2, 0.6f), IS(distpsnr2, 20), IS(srmag2, 15)}},
        {"third neighbour", NEAR, {IS(sgscore3, 0.6f), IS(distpsnr3, 20), IS(srmag3, 15)}},
        {"an absent score is 0", 0, {IS(distpsnr3, 1), IS(srmag3, 10)}},
        {"0.49f is not above 0.49f", 0, {IS(sgscore3, 0.49f), IS(distpsnr3, 1), IS(srmag3, 10)}},
        {"-999 passes < 17", NEAR, {IS(sgscore1, 0.5f), IS(distpsnr1, 0.4f), IS(sgmag1, -999)}},
        {"absent does not", 0, {IS(sgscore1, 0.5f), IS(distpsnr1, 0.4f)}},
    };
    for (size_t i = 0; i < SL_COUNT(cases); i++) {
        subject s = {0};
        for (size_t j = 0; j < 4 && cases[i].inputs[j].given; j++)
            sl_candidate_set(&s.alert.candidate, cases[i].inputs[j].field,
                             cases[i].inputs[j].value);
        compute(&s, NULL, false);
        const sl_properties *p = &s.properties;
        int got = p->rock * ROCK | p->star * STAR | p->near_brightstar * NEAR;
        CHECK(got == cases[i].want && !p->stationary, "%s: got %d", cases[i].why, got);
        release(&s);
    }
}

static void test_rising_rates(void **state)
{
    (void)state;
    const struct {
        const char *why_null;
        sample points[MAX_POINTS];
        float rate, rate_error, chi2;
        int count;
    } cases[] = {
        {NULL, {{1, 20, 0.1f}, {0, 19, 0.1f}}, -1, 0.141421f, 0, 2},
        {NULL, {{2, 20, 0.5f}, {1, 20, 0.5f}, {0, 17, 0.5f}}, -1.5f, 0.353553f, 6, 3},
        {NULL,
         {{3, 20, 0.1f}, {2.5, 9, 0.1f, STARLING_BAND_R}, {2, 19, 0.1f}, {0, 19, 0.1f}},
         -1,
         0.141421f,
         0,
         2},
        {"fewer than 2", {{0, 19, 0.1f}}},
        {"0.01 days", {{0.009, 20, 0.1f}, {0, 19, 0.1f}}},
        {"within their errors", {{1, 20, 0.5f}, {0, 19, 0.5f}}},
        {"not a positive", {{1, 20, 0}, {0, 19, 0.1f}}},
        {"not a positive", {{1, 20, 1e-30f}, {0, 19, 0.1f}}},
        {"do not spread", {{1, 1e7f, 1e6f}, {0, 19, 1e6f}}},
    };
    subject s = {0};
    for (size_t i = 0; i < SL_COUNT(cases); i++) {
        compute(&s, cases[i].points, false);
        const sl_rate *got = &s.properties.photstats.bands[STARLING_BAND_G].rising;
        const char *why = s.notes.no_rising[STARLING_BAND_G];
        if (cases[i].why_null) {
            CHECK(!got->present && why && strstr(why, cases[i].why_null), "case %zu", i);
            continue;
        }
        CHECK(got->present && !why && close_to(got->rate, cases[i].rate, 1e-5, 0) &&
                  close_to(got->rate_error, cases[i].rate_error, 1e-5, 0) &&
                  close_to(got->chi2, cases[i].chi2, 1e-5, 1e-6) &&
                  got->nb_data == cases[i].count && got->dof == cases[i].count - 2,
              "case %zu: %g +- %g, chi2 %g", i, got->rate, got->rate_error, got->chi2);
        assert_true(got->dof ? got->red_chi2 == got->chi2 : isnan(got->red_chi2));
    }
    release(&s);
}

static void test_history_counts_and_features(void **state)
{
    (void)state;
    const sample points[MAX_POINTS] = {
        {50, 10, 0.1f, .kind = SL_KIND_FORCED},
        {40, 21, 9, .negative = true},
        {30, 18, 0.1f, STARLING_BAND_R},
        {10, 18, 0.1f, .negative = true},
        {0, 19, 0.1f},
    };
    subject s = {0};
    for (int field = 0; field < SL_ZTF_FIELD_COUNT; field++)
        sl_candidate_set(&s.alert.candidate, field, 1000 + field);
    s.alert.candidate.values[SL_CANDIDATE_jdstarthist] = JD - 100;
    compute(&s, points, false);
    const sl_detection_history *h = &s.properties.detection_history;
    assert_true(h->n_det == 4 && h->n_pos == 2 && h->n_neg == 2);
    assert_true(h->n_pos_30d == 2 && h->n_neg_30d == 1);
    assert_true(h->first_neg_jd == JD - 40 && h->last_neg_jd == JD - 10);
    assert_true(s.properties.stationary);
    assert_true(s.properties.aperture_excess == SL_CANDIDATE_magpsf - SL_CANDIDATE_magap);

    enum { AGE = 13, SINCE_PEAK, TO_PEAK, PEAK_MAG, NOT_DETECTED = 19, MAX_MAG = 24 };
    float f[SL_FEATURE_COUNT];
    sl_reasons reasons = {0};
    assert_true(sl_features_compute(&s.alert, &s.curves, sl_boom_rules_of(SL_BOOM_2026_08),
                                    SL_FEATURES_BTSBOT, f, &reasons));
    assert_true(f[AGE] == 100 && f[SINCE_PEAK] == 30 && f[TO_PEAK] == 70);
    assert_true(f[PEAK_MAG] == 18 && f[MAX_MAG] == 21 && f[NOT_DETECTED] == 1);
    s.alert.candidate.present &= ~(UINT64_C(1) << SL_CANDIDATE_jdstarthist);
    assert_true(sl_features_compute(&s.alert, &s.curves, sl_boom_rules_of(SL_BOOM_2026_08),
                                    SL_FEATURES_BTSBOT, f, &reasons));
    assert_true(f[AGE] == 40 && reasons.kinds == 0);

    compute(&s, NULL, false);
    assert_true(sl_features_compute(&s.alert, &s.curves, sl_boom_rules_of(SL_BOOM_2026_08),
                                    SL_FEATURES_ACAI, f, &reasons));
    assert_false(sl_features_compute(&s.alert, &s.curves, sl_boom_rules_of(SL_BOOM_2026_08),
                                     SL_FEATURES_BTSBOT, f, &reasons));
    assert_non_null(strstr(reasons.text, "BTSbot needs age, days_since_peak"));
    s.alert.candidate.present &= ~(UINT64_C(1) << SL_CANDIDATE_drb);
    s.alert.candidate.values[SL_CANDIDATE_scorr] = 1e300;
    assert_false(sl_features_compute(&s.alert, &s.curves, sl_boom_rules_of(SL_BOOM_2026_08),
                                     SL_FEATURES_ACAI, f, &reasons));
    assert_non_null(strstr(reasons.text, "ACAI needs drb, scorr"));
    assert_memory_equal(f, (float[SL_FEATURE_COUNT]){0}, sizeof f);
    release(&s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_history_points),
        cmocka_unit_test(test_forced_points),
        cmocka_unit_test(test_merge_keeps_the_first_of_each_time_and_kind),
        cmocka_unit_test(test_which_points_count),
        cmocka_unit_test(test_flags),
        cmocka_unit_test(test_rising_rates),
        cmocka_unit_test(test_history_counts_and_features),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
