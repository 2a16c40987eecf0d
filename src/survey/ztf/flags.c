/* BOOM's flags, from the catalogue matches that a ZTF candidate carries. */
#include "survey/ztf/flags.h"

#include "science/activity.h"
#include "science/orbit.h"
#include "survey/ztf/candidate.h"

#include <string.h>

/* The flags compare in float32. An absent star-galaxy score counts as 0, any other absent input as
 * infinity, and -999 as itself. */
static float value_or(const sl_candidate *candidate, sl_candidate_field field, float absent)
{
    return sl_candidate_has(candidate, field) ? (float)candidate->values[field] : absent;
}

#define INPUT(name) value_or(candidate, SL_CANDIDATE_##name, INFINITY)
#define SCORE(name) value_or(candidate, SL_CANDIDATE_##name, 0)

static bool within(float value, float low, float high) { return value >= low && value <= high; }

#define NUMBER(name) sl_candidate_or_nan(candidate, SL_CANDIDATE_##name)

/* ZTF predicts no magnitude for a comet. */
static const char *why_rock(const sl_alert *alert, const sl_boom_rules *rules)
{
    const sl_candidate *candidate = &alert->candidate;
    if (!(INPUT(ssdistnr) >= 0 && INPUT(ssdistnr) < 12))
        return NULL;
    if (rules->interlopers && sl_is_interloper(NUMBER(ssdistnr), NUMBER(ssmagnr), NUMBER(magpsf),
                                               NUMBER(ndethist), NUMBER(distnr)))
        return NULL;
    if (INPUT(ssmagnr) >= 0)
        return "0 <= ssdistnr < 12 and ssmagnr >= 0";
    if (rules->interlopers && alert->facts.geometry.present &&
        sl_names_a_comet(candidate->ssnamenr))
        return "0 <= ssdistnr < 12 from a comet with an orbit";
    return NULL;
}

static bool much_redder(float r_mag, float red_mag)
{
    return r_mag > 0 && red_mag > 0 && r_mag - red_mag > 3;
}

static const char *why_star(const sl_candidate *candidate)
{
    if (SCORE(sgscore1) > 0.76f && within(INPUT(distpsnr1), 0, 2))
        return "sgscore1 > 0.76 and 0 <= distpsnr1 <= 2";
    if (SCORE(sgscore1) > 0.2f && within(INPUT(distpsnr1), 0, 1)) {
        if (much_redder(INPUT(srmag1), INPUT(szmag1)))
            return "sgscore1 > 0.2, 0 <= distpsnr1 <= 1 and srmag1 - szmag1 > 3";
        if (much_redder(INPUT(srmag1), INPUT(simag1)))
            return "sgscore1 > 0.2, 0 <= distpsnr1 <= 1 and srmag1 - simag1 > 3";
    }
    return NULL;
}

static bool bright_neighbour(float score, float distance_arcsec, float r_mag)
{
    return score > 0.49f && distance_arcsec <= 20 && r_mag > 0 && r_mag <= 15;
}

static const char *why_near_brightstar(const sl_candidate *candidate)
{
    if (within(INPUT(neargaiabright), 0, 20) && INPUT(maggaiabright) > 0 &&
        INPUT(maggaiabright) <= 12)
        return "0 <= neargaiabright <= 20 and 0 < maggaiabright <= 12";
    if (bright_neighbour(SCORE(sgscore1), INPUT(distpsnr1), INPUT(srmag1)))
        return "sgscore1 > 0.49, distpsnr1 <= 20 and 0 < srmag1 <= 15";
    if (bright_neighbour(SCORE(sgscore2), INPUT(distpsnr2), INPUT(srmag2)))
        return "sgscore2 > 0.49, distpsnr2 <= 20 and 0 < srmag2 <= 15";
    if (bright_neighbour(SCORE(sgscore3), INPUT(distpsnr3), INPUT(srmag3)))
        return "sgscore3 > 0.49, distpsnr3 <= 20 and 0 < srmag3 <= 15";
    /* A missing magnitude, written as -999, passes this test. Filters rely on that definition. */
    if (SCORE(sgscore1) == 0.5f && INPUT(distpsnr1) < 0.5f &&
        (INPUT(sgmag1) < 17 || INPUT(srmag1) < 17 || INPUT(simag1) < 17))
        return "sgscore1 = 0.5, distpsnr1 < 0.5 and one of sgmag1, srmag1, simag1 < 17";
    return NULL;
}

static float unless_negative(const sl_candidate *candidate, sl_candidate_field field)
{
    float value = value_or(candidate, field, NAN);
    return value >= 0 ? value : NAN;
}

static sl_sso solar_system_match(const sl_candidate *candidate)
{
    sl_sso sso = SL_NO_SSO;
    sso.is_sso = candidate->ssnamenr[0] != '\0';
    sso.separation_arcsec = unless_negative(candidate, SL_CANDIDATE_ssdistnr);
    sso.predicted_mag = unless_negative(candidate, SL_CANDIDATE_ssmagnr);
    if (sso.is_sso) {
        memcpy(sso.designation, candidate->ssnamenr, sizeof sso.designation);
        memcpy(sso.source, "ipac", sizeof "ipac");
    }
    return sso;
}

void sl_ztf_flags(const sl_alert *alert, const sl_boom_rules *rules, sl_properties *properties,
                  sl_property_notes *notes)
{
    const sl_candidate *candidate = &alert->candidate;
    notes->rock = why_rock(alert, rules);
    notes->star = why_star(candidate);
    notes->near_brightstar = why_near_brightstar(candidate);
    properties->rock = notes->rock != NULL;
    properties->stars_known = true;
    properties->star = notes->star != NULL;
    properties->near_brightstar = notes->near_brightstar != NULL;
    properties->sso = solar_system_match(candidate);
    float excess = INPUT(magpsf) - INPUT(magap);
    properties->aperture_excess = isfinite(excess) ? excess : NAN;
}
