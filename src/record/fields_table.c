/* A new field is a struct member, a row here and its computation. Names are kept for ever. */
#include "record/fields_table.h"

#include <assert.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): these join names and designators */
/* clang-format off */
#define MEMBER(member) (((PARENT *)NULL)->member)
#define TYPE_OF(member)                                                                            \
    _Generic(MEMBER(member), bool: SL_FIELD_BOOL, int32_t: SL_FIELD_INT32,                         \
             int64_t: SL_FIELD_INT64, float: SL_FIELD_FLOAT, double: SL_FIELD_DOUBLE,              \
             char *: SL_FIELD_TEXT, starling_band: SL_FIELD_BAND, sl_reasons: SL_FIELD_REASONS)
#define NAMED(member, key, column, in_unit, text)                                                  \
    .name = (key), .flat = (column), .unit = (in_unit), .description = (text),                     \
    .type = TYPE_OF(member), .offset = offsetof(PARENT, member), .size = sizeof MEMBER(member)
#define VALUE(member, in_unit, text) NAMED(member, #member, #member, in_unit, text)
#define GROUP(member, key, prefix, rows)                                                           \
    .name = (key), .flat = (prefix), .type = SL_FIELD_GROUP, .offset = offsetof(PARENT, member),   \
    .members = (rows)
#define ONLY_IF(member) .only_if = offsetof(PARENT, member) + 1
#define LATER .off = true, .yields = true
#define OR_NULL .guarded = true, .nullable = true

static_assert(offsetof(sl_rate, present) == 0 && offsetof(sl_band_stats, present) == 0 &&
              offsetof(sl_villar_fit, present) == 0 && offsetof(sl_forecast, present) == 0,
              "a guarded group starts with `present`");

const sl_row_kind_info sl_row_kinds[] = {
    [SL_ROWS_ALERTS] = {"alerts", "candid", "alerts", "alerts"},
    [SL_ROWS_FITS] = {"fits", "object_id", "objects", "fits of a table"}};

const sl_column_group sl_column_groups[] = {
    {"scores", "The networks' scores"},
    {"flags", "Whether it is an asteroid, a star, near a bright star or stationary"},
    {"photstats", "Each band's peak, and its rates of rising and fading"},
    {"sso", "The nearest known solar-system object, and whether the source is extended"},
    {"detections", "Counts and times of positive and negative detections"},
    {"scan", "Age, last non-detection, colour, galactic latitude and the nearest source", .yields = true},
    {"fit", "The Villar fit"},
    {"source", "The survey, and the source's flux, S/N and reliability", .yields = true},
    {"forecast", "A supernova's forecast peak, brightness and type", .yields = true},
    {"summary", "Each band's smoothed peak and present rate, and the present colours", .yields = true},
    {"recent", "Later BOOM: each band's peak and rates in the last 30 days", LATER},
    {"last_day", "Later BOOM: the same in the last day, and each band's count of points", LATER},
    {"span", "Later BOOM: first and last detections, nights and non-detections", LATER},
    {"multisurvey", "Later BOOM: the discovery and the limit before it, in any survey", LATER},
    {"episodes", "Later BOOM: runs of detections, and the gaps between them", LATER},
    {"variability", "Later BOOM: how much each band's forced fluxes vary", LATER},
    {"fit_mags", "Later BOOM: the Villar fit's fluxes as magnitudes", LATER},
    {0}};

static const sl_column_group of_geometry = {"geometry"}, of_outbursts = {"outbursts"},
                             of_morphology = {"morphology"}, of_hosts = {"hosted"};

#define PARENT sl_rate
static const sl_field_row rate[] = {
    {VALUE(rate, "mag/day", "Slope of a weighted straight line; negative when brightening")},
    {VALUE(rate_error, "mag/day", "1-sigma error of the slope")},
    {VALUE(chi2, "", "Chi-square of the line")},
    {VALUE(dof, "", "Degrees of freedom: the points less two")},
    {VALUE(red_chi2, "", "Reduced chi-square; null at two points"), .nan_on_wire = true},
    {VALUE(nb_data, "", "Points in the segment, with the peak")},
    {VALUE(dt, "day", "Length of the segment")},
    {0}};
#undef PARENT

#define PARENT sl_window_stats
static const sl_field_row window_stats[] = {
    {NAMED(window_days, "window_days", NULL, "day", "Length of the window")},
    {VALUE(nb_data, "", "Points in the window, which ends at the last point of any band")},
    {VALUE(peak_jd, "JD", "Time of the window's brightest point")},
    {VALUE(peak_mag, "AB mag", "Magnitude of that point")},
    {GROUP(rising, "rising", "rising_", rate), OR_NULL},
    {GROUP(fading, "fading", "fading_", rate), OR_NULL},
    {0}};
#undef PARENT

#define PARENT sl_band_stats
static const sl_field_row band_stats[] = {
    {VALUE(peak_jd, "JD", "Time of the band's brightest point")},
    {VALUE(peak_mag, "AB mag", "Magnitude of that point")},
    {VALUE(peak_mag_err, "mag", "1-sigma error of that magnitude")},
    {VALUE(dt, "day", "Time from the band's first point to its last")},
    {GROUP(rising, "rising", "rising_", rate), OR_NULL},
    {GROUP(fading, "fading", "fading_", rate), OR_NULL},
    {GROUP(recent, "recent", "recent_", window_stats), OR_NULL, .in = "recent"},
    {GROUP(last_day, "last_day", "last_day_", window_stats), OR_NULL, .in = "last_day"},
    {VALUE(nb_data, "", "The band's points"), .in = "last_day"},
    {0}};
#undef PARENT

#define BAND(NAME, key, prefix, rows) {GROUP(bands[STARLING_BAND_##NAME], key, prefix, rows), OR_NULL}
#define EACH_BAND(rows)                                                                            \
    {BAND(G, "g", "g_", rows), BAND(R, "r", "r_", rows), BAND(I, "i", "i_", rows),                 \
     BAND(Z, "z", "z_", rows), BAND(Y, "y", "y_", rows), BAND(U, "u", "u_", rows),                 \
     BAND(J, "j", NULL, rows), BAND(H, "h", NULL, rows), BAND(K, "k", NULL, rows), {0}}

#define PARENT sl_photstats
static const sl_field_row photstats[] = EACH_BAND(band_stats);
#undef PARENT

#define PARENT sl_band_variability
#define INDEX(member, in_unit, text) {NAMED(member, #member, "var_" #member, in_unit, text)}
static const sl_field_row band_variability[] = {
    INDEX(n, "", "Forced points of any S/N; null under 3"),
    INDEX(chi2red, "", "Reduced chi-square about their weighted mean"),
    INDEX(inv_vonneumannratio, "", "Variance over the mean squared step; large if smooth"),
    INDEX(stetson_j, "", "Stetson's J over neighbouring points, not divided by their number"),
    INDEX(stetson_k, "", "Stetson's K; near 0.8 for Gaussian noise"),
    INDEX(skew, "", "Skewness of the residuals, in units of their errors"),
    INDEX(median_abs_dev, "nJy", "Median absolute deviation of the fluxes"),
    {0}};
#undef PARENT

#define PARENT sl_variability
static const sl_field_row variability[] = EACH_BAND(band_variability);
#undef PARENT

#define PARENT sl_geometry
static const sl_field_row geometry[] = {
    {VALUE(helio_dist, "au", "The object's distance from the Sun")},
    {VALUE(topo_dist, "au", "Its distance from Palomar")},
    {VALUE(phase_angle, "deg", "The angle there between the Sun and Palomar")},
    {VALUE(true_anomaly, "deg", "Its angle from perihelion; negative on the way in")},
    {VALUE(perihelion_time, "JD", "Time of that perihelion")},
    {0}};
#undef PARENT

#define PARENT sl_outburst
static const sl_field_row outburst[] = {
    {VALUE(d7, "", "Sigmas by which the asteroid is brighter than in the last 7 days")},
    {VALUE(d14, "", "The same for 14 days")},
    {VALUE(d30, "", "The same for 30 days")},
    {VALUE(scatter, "mag", "Its own scatter, which those allow for")},
    {VALUE(baseline, "", "Sigmas by which it is brighter than its phase curve")},
    {0}};
#undef PARENT

#define PARENT sl_morphology
static const sl_field_row morphology[] = {
    {VALUE(nights, "", "Nights of the last 30 on which the object left no trail")},
    {VALUE(extended_nights, "", "Those on which it was extended")},
    {VALUE(seeratio, "", "Median seeratio of the alert's night")},
    {VALUE(classtar, "", "Median classtar of that night")},
    {0}};
#undef PARENT

#define PARENT sl_detection_span
static const sl_field_row span[] = {
    {VALUE(first_activity_jd, "JD", "Earliest detection, forced or not, of either sign")},
    {VALUE(last_detection_jd, "JD", "The latest")},
    {VALUE(n_forced_detections, "", "Forced points over S/N 3, of either sign")},
    {VALUE(first_pos_jd, "JD", "Earliest positive detection")},
    {VALUE(first_forced_jd, "JD", "Earliest positive forced point of S/N 5 or more")},
    {VALUE(n_nights, "", "Nights with a positive detection")},
    {VALUE(last_nondet_jd, "JD", "Latest non-detection")},
    {VALUE(last_nondet_maglim, "AB mag", "Its limit")},
    {VALUE(prediscovery_nondet_jd, "JD", "Latest non-detection before first_pos_jd")},
    {VALUE(prediscovery_nondet_maglim, "AB mag", "Its limit")},
    {0}};
#undef PARENT

#define PARENT sl_sighting
#define SIGHTING(key, member, in_unit, text) {NAMED(member, key #member, key #member, in_unit, text)}
static const sl_field_row first_pos[] = {
    SIGHTING("first_pos_", jd, "JD", "Earliest positive detection in any survey"),
    SIGHTING("first_pos_", survey, "", "ZTF, LSST or DECAM"),
    SIGHTING("first_pos_", band, "", "Its filter"),
    {0}};
static const sl_field_row prediscovery_nondet[] = {
    SIGHTING("prediscovery_nondet_", jd, "JD", "Latest non-detection before it, in any survey"),
    SIGHTING("prediscovery_nondet_", maglim, "AB mag", "Its limit"),
    SIGHTING("prediscovery_nondet_", survey, "", "Its survey"),
    SIGHTING("prediscovery_nondet_", band, "", "Its filter"),
    {0}};
#undef PARENT

#define PARENT sl_multisurvey_history
static const sl_field_row multisurvey_history[] = {
    {GROUP(first_pos, "", "", first_pos), .guarded = true},
    {GROUP(prediscovery_nondet, "", "", prediscovery_nondet), .guarded = true},
    {0}};
#undef PARENT

#define PARENT sl_episode_history
static const sl_field_row episodes[] = {
    {VALUE(n_episodes, "", "Runs of positive detections with no gap over 30 days")},
    {NAMED(gap_days, "gap_days", NULL, "day", "The longest gap within an episode: 30")},
    {VALUE(last_gap_days, "day", "Gap before the last episode")},
    {VALUE(prev_gap_days, "day", "The gap before that")},
    {VALUE(longest_quiet_days, "day", "The longest gap")},
    {VALUE(first_episode_jd, "JD", "Start of the first episode")},
    {VALUE(last_episode_jd, "JD", "Start of the last")},
    {0}};
#undef PARENT

#define PARENT sl_sso
static const sl_field_row sso[] = {
    {VALUE(is_sso, "", "The survey names a known solar-system object near the alert")},
    {NAMED(designation, "designation", "sso_designation", "", "That object's designation")},
    {NAMED(separation_arcsec, "separation_arcsec", "sso_separation_arcsec", "arcsec",
           "Distance to that object")},
    {NAMED(predicted_mag, "predicted_mag", "sso_predicted_mag", "mag",
           "That object's predicted magnitude")},
    {NAMED(sky_motion, "sky_motion", "sso_sky_motion", "deg/day", "Its predicted rate of motion")},
    {NAMED(phase_angle, "phase_angle", "sso_phase_angle", "deg",
           "The angle there between the Sun and the observer")},
    {NAMED(helio_dist, "helio_dist", "sso_helio_dist", "au", "Its distance from the Sun")},
    {NAMED(topo_dist, "topo_dist", "sso_topo_dist", "au", "Its distance from the observer")},
    {NAMED(source, "source", "sso_source", "", "Who made the match: ipac or rubin")},
    {0}};
#undef PARENT

#define PARENT sl_detection_history
static const sl_field_row detection_history[] = {
    {VALUE(n_det, "", "Detections up to and including the alert")},
    {VALUE(n_pos, "", "Those brighter than the template")},
    {VALUE(n_neg, "", "Those fainter than the template")},
    {VALUE(first_neg_jd, "JD", "Time of the first negative detection")},
    {VALUE(last_neg_jd, "JD", "Time of the last negative detection")},
    {VALUE(n_pos_30d, "", "Positive detections in the last 30 days")},
    {VALUE(n_neg_30d, "", "Negative detections in the last 30 days")},
    {GROUP(span, "", "", span), .guarded = true, .in = "span"},
    {0}};
#undef PARENT

#define PARENT sl_properties
static const sl_field_row activity[] = {
    {VALUE(aperture_excess, "mag", "PSF magnitude less aperture magnitude; positive if extended")},
    {GROUP(facts.outburst, "outburst", NULL, outburst), OR_NULL, .stored_in = &of_outbursts},
    {GROUP(facts.morphology, "morphology", NULL, morphology), OR_NULL, .stored_in = &of_morphology},
    {0}};

static const sl_field_row sso_and_geometry[] = {
    {GROUP(sso, "", "", sso)},
    {GROUP(facts.geometry, "", NULL, geometry), .guarded = true, .stored_in = &of_geometry},
    {0}};

static const sl_field_row properties[] = {
    {VALUE(rock, "", "A known solar-system object lies within 12 arcsec, or Rubin names one")},
    {VALUE(star, "", "The nearest Pan-STARRS source is a star at the alert's position"),
     ONLY_IF(stars_known)},
    {VALUE(near_brightstar, "", "A bright Gaia or Pan-STARRS star lies within 20 arcsec"),
     ONLY_IF(stars_known)},
    {NAMED(facts.hosted, "hosted", NULL, "", "BOOM's ingest found a host galaxy"),
     ONLY_IF(facts.host_sought), .stored_in = &of_hosts},
    {VALUE(stationary, "", "The light curve spans more than 0.01 day")},
    {GROUP(photstats, "photstats", "", photstats), .in = "photstats"},
    {GROUP(multisurvey_photstats, "multisurvey_photstats", NULL, photstats), .in = "photstats"},
    {.name = "sso", .flat = "", .type = SL_FIELD_GROUP, .members = sso_and_geometry, .in = "sso"},
    {GROUP(detection_history, "detection_history", "", detection_history), .in = "detections"},
    {.name = "activity", .flat = "", .type = SL_FIELD_GROUP, .members = activity, .in = "sso"},
    {GROUP(multisurvey_history, "multisurvey_detection_history", "multisurvey_", multisurvey_history),
     .in = "multisurvey"},
    {GROUP(episode_history, "episode_history", "", episodes), .guarded = true, .in = "episodes"},
    {GROUP(variability, "variability", "", variability), .in = "variability"},
    {0}};
#undef PARENT

#define PARENT sl_villar_band
#define WITH_ERROR(value, error, key, column, in_unit, error_unit, text)                                       \
    {NAMED(value, key "_ZTF_@", column "_@", in_unit, text)},                                      \
    {NAMED(error, key "_ZTF_@_err", column "_@_err", error_unit, "Its 1-sigma error")}
#define PARAMETER(index, key, column, in_unit, text)                                               \
    WITH_ERROR(values[index], errors[index], key, column, in_unit, in_unit, text)
static const sl_field_row villar_band[] = {
    PARAMETER(SL_VILLAR_A, "A", "a", "uJy", "Amplitude"),
    PARAMETER(SL_VILLAR_BETA, "beta", "beta", "1/day", "Slope of the plateau"),
    PARAMETER(SL_VILLAR_GAMMA, "gamma", "gamma", "day", "Length of the plateau"),
    PARAMETER(SL_VILLAR_T_0, "t_0", "t_0", "day", "Middle of the rise, from reference_jd"),
    PARAMETER(SL_VILLAR_TAU_RISE, "tau_rise", "tau_rise", "day", "Time scale of the rise"),
    PARAMETER(SL_VILLAR_TAU_FALL, "tau_fall", "tau_fall", "day", "Time scale of the decline"),
    PARAMETER(SL_VILLAR_EXTRA_SIGMA, "extra_sigma", "extra_sigma", "uJy",
              "Scatter beyond the stated errors"),
    WITH_ERROR(peak_jd, peak_jd_err, "peak_jd", "peak_jd", "JD", "day",
               "Time of the model's peak"),
    WITH_ERROR(peak_mag, peak_mag_err, "peak_mag", "peak_mag", "AB mag", "mag",
               "The model at its peak"),
    {NAMED(n_points, "n_points_ZTF_@", "n_points_@", "", "Points fitted, after merging and cuts")},
    {0}};

static const sl_field_row villar_band_mags[] = {
    WITH_ERROR(a_mag, a_mag_err, "A_mag", "a_mag", "AB mag", "mag", "Amplitude"),
    WITH_ERROR(extra_sigma_mag, extra_sigma_mag_err, "extra_sigma_mag", "extra_sigma_mag", "mag",
               "mag", "Scatter beyond the stated errors, at the amplitude"),
    {0}};
#undef PARENT

#define PARENT sl_villar_fit
static const sl_field_row villar_fit[] = {
    {VALUE(reduced_chi2, "", "BOOM's: chi-square, with extra_sigma, over max(points - 14, 1)")},
    {GROUP(bands[SL_VILLAR_R], "", "", villar_band), .band = "r"},
    {GROUP(bands[SL_VILLAR_G], "", "", villar_band), .band = "g"},
    {VALUE(peak_flux, "uJy", "The largest trusted flux")},
    {VALUE(reference_jd, "JD", "Time of the brightest trusted r point, from which phases count")},
    {VALUE(g_minus_r, "mag", "The model's colour at its r peak")},
    {VALUE(g_minus_r_err, "mag", "Its 1-sigma error")},
    {VALUE(cost, "", "The objective at the fit")},
    {VALUE(on_bound, "", "A parameter rests on a bound of the search")},
    {VALUE(negative_flux, "", "It has points fainter than the template: left out, or under boom fitted as brightenings")},
    {VALUE(before_peak, "", "The light curve may not have peaked yet")},
    {VALUE(poor_fit, "", "The model describes the points badly")},
    {VALUE(peak_not_seen, "", "No rise or no point near the peak was seen, so it may have been brighter")},
    {VALUE(breaks_limits, "", "The model is over 0.75 mag brighter than a non-detection allows")},
    {VALUE(chi2_per_dof, "", "Goodness of fit that compares across curves; near 1 is good")},
    {VALUE(n_rejected, "", "Outliers and negative subtractions that were left out")},
    {GROUP(bands[SL_VILLAR_R], "", "", villar_band_mags), .band = "r", .in = "fit_mags"},
    {GROUP(bands[SL_VILLAR_G], "", "", villar_band_mags), .band = "g", .in = "fit_mags"},
    {NAMED(brightest_mag, "peak_mag", "brightest_mag", "AB mag", "peak_flux as a magnitude"),
     .in = "fit_mags"},
    {NAMED(reference_jd, "t_peak", NULL, "JD", "reference_jd, as later BOOM names it"),
     .in = "fit_mags"},
    {0}};
#undef PARENT

#define PARENT sl_forecast
#define FORECAST(member, key, in_unit, text) {NAMED(member, key, "forecast_" key, in_unit, text)}
#define QUANTILES(member, in_unit, text)                                                           \
    FORECAST(member[SL_P16], #member "_p16", in_unit, text ": 16th percentile"),                   \
    FORECAST(member[SL_P50], #member "_p50", in_unit, text ": median"),                            \
    FORECAST(member[SL_P84], #member "_p84", in_unit, text ": 84th percentile")
#define CHANCE(type, key, text) {NAMED(p_type[type], key, key, "", text)}
static const sl_field_row forecast[] = {
    QUANTILES(peak_jd, "JD", "When a supernova is brightest in r, which may be past"),
    QUANTILES(peak_mag, "AB mag", "Its r magnitude then"),
    QUANTILES(mag_3d, "AB mag", "Its r magnitude 3 days after forecast_from_jd"),
    QUANTILES(mag_7d, "AB mag", "Its r magnitude 7 days after forecast_from_jd"),
    {VALUE(p_bright, "", "Chance that the peak is brighter than 18.5 in r")},
    CHANCE(SL_SN_IA, "p_sn_ia", "Chance of type Ia, among transients that get a spectrum"),
    CHANCE(SL_SN_II, "p_sn_ii", "Chance of type II"),
    CHANCE(SL_SN_IBC, "p_sn_ibc", "Chance of type Ib or Ic, with IIb, Ibn and Icn"),
    CHANCE(SL_SN_IIN, "p_sn_iin", "Chance of type IIn, with SLSN-II"),
    CHANCE(SL_SLSN, "p_slsn", "Chance of a superluminous supernova of type I"),
    CHANCE(SL_OTHER_TYPE, "p_other", "What the five types leave of 1; no test for a non-supernova"),
    FORECAST(from_jd, "from_jd", "JD", "Time of the latest detection that the forecast used"),
    FORECAST(first_jd, "first_jd", "JD", "Time of the first: no gap after it is over 60 days"),
    FORECAST(n_detections, "n_detections", "", "Detections from the first to the latest"),
    FORECAST(version, "version", "", "Names the forecast's weights"),
    {0}};
#undef PARENT

#define PARENT sl_band_summary
static const sl_field_row band_summary[] = {
    {VALUE(peak_jd, "JD", "When the smoothed curve is brightest, so far")},
    {VALUE(peak_jd_err, "day", "Its 1-sigma error")},
    {VALUE(peak_mag, "AB mag", "Its magnitude then")},
    {VALUE(peak_mag_err, "mag", "Its 1-sigma error")},
    {VALUE(rate, "mag/day", "Its change in the day up to summary_now_jd; negative when brightening")},
    {VALUE(rate_err, "mag/day", "Its 1-sigma error")},
    {0}};
#undef PARENT

#define PARENT sl_colour
static const sl_field_row colour[] = {
    {NAMED(mag, "mag", "", "mag", "Colour of the smoothed curve at summary_now_jd")},
    {NAMED(mag_err, "mag_err", "_err", "mag", "Its 1-sigma error")},
    {0}};
#undef PARENT

#define PARENT sl_summary
#define COLOUR(index, key) {GROUP(colours[index], key, key, colour), OR_NULL}
static const sl_field_row summary[] = {
    {VALUE(now_jd, "JD", "Time of the latest night, with or without a detection")},
    BAND(U, "u", "u_", band_summary), BAND(G, "g", "g_", band_summary),
    BAND(R, "r", "r_", band_summary), BAND(I, "i", "i_", band_summary),
    BAND(Z, "z", "z_", band_summary), BAND(Y, "y", "y_", band_summary),
    BAND(C, "c", "c_", band_summary), BAND(O, "o", "o_", band_summary),
    COLOUR(SL_U_G, "u_minus_g"), COLOUR(SL_G_R, "g_minus_r"), COLOUR(SL_R_I, "r_minus_i"),
    COLOUR(SL_I_Z, "i_minus_z"), COLOUR(SL_Z_Y, "z_minus_y"), COLOUR(SL_C_O, "c_minus_o"),
    {0}};
#undef PARENT

#define PARENT sl_last_limit
static const sl_field_row last_limit[] = {
    {VALUE(jd, "JD", "Time of the last non-detection before the first detection")},
    {VALUE(mag, "AB mag", "Its 5-sigma limit")},
    {VALUE(band, "", "Its filter")},
    {0}};
#undef PARENT

#define PARENT sl_packet_count
static const sl_field_row ndethist[] = {
    {NAMED(value, "ndethist", "ndethist", "", "ZTF's count of detections here since it began")},
    {0}};
#undef PARENT

#define PARENT sl_scan
static const sl_field_row scan[] = {
    {VALUE(age, "day", "Time since the first detection")},
    {VALUE(first_detection_jd, "JD", "The earliest detection known, or the survey's record if earlier")},
    {GROUP(last_limit, "last_limit", "last_limit_", last_limit), OR_NULL},
    {VALUE(g_minus_r, "mag", "Colour from the latest g and r detections within 1.5 days of each other")},
    {VALUE(g_minus_r_err, "mag", "Its 1-sigma error")},
    {VALUE(g_minus_r_jd, "JD", "Time of the later of those two")},
    {VALUE(gal_lat, "deg", "Galactic latitude")},
    {VALUE(isdiffpos, "", "The source is brighter than in the template")},
    {GROUP(ndethist, "", "", ndethist), .guarded = true},
    {VALUE(sgscore1, "", "The nearest Pan-STARRS source: 1 is a star, 0 a galaxy, -999 none")},
    {VALUE(distpsnr1, "arcsec", "Distance to that source; -999 if there is none")},
    {0}};
#undef PARENT

#define PARENT sl_result
#define SCORE(index, key, text) NAMED(scores[index], key, key, "", text)
static const sl_field_row classifications[SL_STANDARD_MODELS + 1] = {
    {SCORE(SL_MODEL_ACAI_H, "acai_h", "ACAI's score, 0 to 1, for a transient in a host galaxy")},
    {SCORE(SL_MODEL_ACAI_N, "acai_n", "ACAI's score for a transient in a galaxy's nucleus")},
    {SCORE(SL_MODEL_ACAI_V, "acai_v", "ACAI's score for a variable star")},
    {SCORE(SL_MODEL_ACAI_O, "acai_o", "ACAI's score for an orphan: a transient with no host")},
    {SCORE(SL_MODEL_ACAI_B, "acai_b", "ACAI's score for a bogus detection")},
    {SCORE(SL_MODEL_BTSBOT, "btsbot", "BTSbot's score for a bright extragalactic transient")},
    {0}};

const sl_field_row sl_result_rows[] = {
    {VALUE(candid, "", "The alert's identifier, Rubin's diaSourceId; too large for a float64")},
    {VALUE(object_id, "", "Name of the object"), .of_fits = true},
    {VALUE(jd, "JD", "Time of the exposure")},
    {VALUE(ra, "deg", "Right ascension, J2000")},
    {VALUE(dec, "deg", "Declination, J2000")},
    {VALUE(band, "", "Filter: u, g, r, i, z or y")},
    {VALUE(mag, "AB mag", "PSF magnitude in the difference image (ZTF's magpsf)")},
    {VALUE(mag_err, "mag", "Its 1-sigma error (sigmapsf)")},
    {VALUE(programid, "", "ZTF's observing programme; 1 is public"), ONLY_IF(has_programid)},
    {VALUE(drb, "", "ZTF's own real-bogus score; near 1 is real")},
    {.name = "classifications", .flat = "", .type = SL_FIELD_GROUP, .members = classifications,
     .takes_extra = true, .in = "scores"},
    {GROUP(properties, "properties", "", properties), .in = "flags"},
    {GROUP(fit, "villar_fit", "fit_", villar_fit), .guarded = true, .nan_on_wire = true,
     .of_fits = true, .in = "fit"},
    {GROUP(forecast, "forecast", "", forecast), .guarded = true, .of_fits = true, .in = "forecast"},
    {GROUP(summary, "summary", "summary_", summary), OR_NULL, .of_fits = true, .in = "summary"},
    {GROUP(scan, "", "", scan), .in = "scan"},
    {VALUE(survey, "", "Whose alert it is: ztf or rubin"), .in = "source"},
    {VALUE(counterpart_id, "", "The other survey's object within 2 arcsec, whose points --history adds"),
     .in = "source"},
    {VALUE(reliability, "", "Rubin's own real-bogus score; near 1 is real"), .in = "source"},
    {VALUE(flux_njy, "nJy", "PSF flux in the difference image, with its sign"), .in = "source"},
    {VALUE(flux_err_njy, "nJy", "Its 1-sigma error"), .in = "source"},
    {VALUE(snr, "", "The flux's size over its error"), .in = "source"},
    {VALUE(diffmaglim, "AB mag", "The difference image's 5-sigma limit"), .in = "source"},
    {VALUE(reasons, "", "Why each missing value is missing"), .of_fits = true},
    {.name = "warning", .flat = "warning", .unit = "", .type = SL_FIELD_WARNING,
     .description = "Null, unless the networks were untrained and the scores mean nothing",
     .offset = offsetof(sl_result, untrained), .size = sizeof(bool)},
    {0}};
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */
