#include "boom/babamul/schema.h"

#include <assert.h>

/* F is an optional float, B an optional boolean, O another optional field and R a required one. */
/* clang-format off */
#define ZTF_CANDIDATE(F, O, R)                                                                        \
    R(jd, DOUBLE) R(fid, INT) R(pid, LONG) F(diffmaglim) O(programpi, STRING) R(programid, INT)    \
    R(candid, LONG) R(isdiffpos, BOOLEAN) O(nid, INT) O(rcid, INT) O(field, INT) R(ra, DOUBLE)     \
    R(dec, DOUBLE) R(magpsf, FLOAT) R(sigmapsf, FLOAT) F(chipsf) F(magap) F(sigmagap) F(distnr)    \
    F(magnr) F(sigmagnr) F(chinr) F(sharpnr) F(sky) F(fwhm) F(classtar) F(mindtoedge) F(seeratio)  \
    F(aimage) F(bimage) F(elong) O(nneg, INT) O(nbad, INT) F(rb) F(ssdistnr) F(ssmagnr)            \
    O(ssnamenr, STRING) R(ranr, DOUBLE) R(decnr, DOUBLE) F(sgmag1) F(srmag1) F(simag1) F(szmag1)   \
    F(sgscore1) F(distpsnr1) R(ndethist, INT) R(ncovhist, INT) O(jdstarthist, DOUBLE)              \
    O(scorr, DOUBLE) F(sgmag2) F(srmag2) F(simag2) F(szmag2) F(sgscore2) F(distpsnr2) F(sgmag3)    \
    F(srmag3) F(simag3) F(szmag3) F(sgscore3) F(distpsnr3) R(nmtchps, INT) F(dsnrms) F(ssnrms)     \
    F(dsdiff) F(magzpsci) F(magzpsciunc) F(magzpscirms) F(zpmed) F(exptime) F(drb) F(clrcoeff)     \
    F(clrcounc) F(neargaia) F(maggaia) F(neargaiabright) F(maggaiabright) R(psfFlux, FLOAT)        \
    R(psfFluxErr, FLOAT) F(snr_psf) F(apFlux) F(apFluxErr) F(snr_ap) R(band, BAND)

#define LSST_CANDIDATE(F, B, O, R)                                                                 \
    R(diaSourceId, LONG) R(visit, LONG) R(detector, INT) O(diaObjectId, LONG) O(ssObjectId, LONG)  \
    O(parentDiaSourceId, LONG) R(midpointMjdTai, DOUBLE) R(ra, DOUBLE) F(raErr) R(dec, DOUBLE)     \
    F(decErr) B(centroid_flag) F(apFlux) F(apFluxErr) B(apFlux_flag)                               \
    B(apFlux_flag_apertureTruncated) B(isNegative) F(snr) F(psfFlux) F(psfFluxErr) F(psfChi2)      \
    O(psfNdata, INT) B(psfFlux_flag) B(psfFlux_flag_edge) B(psfFlux_flag_noGoodPixels)             \
    F(trailFlux) F(trailFluxErr) O(trailRa, DOUBLE) F(trailRaErr) O(trailDec, DOUBLE)              \
    F(trailDecErr) F(trailLength) F(trailLengthErr) F(trailAngle) F(trailAngleErr) F(trailChi2)    \
    O(trailNdata, INT) B(trail_flag_edge) F(scienceFlux) F(scienceFluxErr) B(forced_PsfFlux_flag)  \
    B(forced_PsfFlux_flag_edge) B(forced_PsfFlux_flag_noGoodPixels) F(templateFlux)                \
    F(templateFluxErr) B(shape_flag) B(shape_flag_no_pixels) B(shape_flag_not_contained)           \
    B(shape_flag_parent_source) F(extendedness) F(reliability) O(band, BAND) B(isDipole)           \
    B(pixelFlags) B(pixelFlags_bad) B(pixelFlags_cr) B(pixelFlags_crCenter) B(pixelFlags_edge)     \
    B(pixelFlags_nodata) B(pixelFlags_nodataCenter) B(pixelFlags_interpolated)                     \
    B(pixelFlags_interpolatedCenter) B(pixelFlags_offimage) B(pixelFlags_saturated)                \
    B(pixelFlags_saturatedCenter) B(pixelFlags_suspect) B(pixelFlags_suspectCenter)                \
    B(pixelFlags_streak) B(pixelFlags_streakCenter) B(pixelFlags_injected)                         \
    B(pixelFlags_injectedCenter) B(pixelFlags_injected_template)                                   \
    B(pixelFlags_injected_templateCenter) B(glint_trail) R(objectId, STRING) R(jd, DOUBLE)         \
    R(magpsf, FLOAT) R(sigmapsf, FLOAT) F(snr_psf) F(chipsf) R(diffmaglim, FLOAT)                  \
    R(isdiffpos, BOOLEAN) R(magap, FLOAT) R(sigmagap, FLOAT) F(snr_ap) O(jdstarthist, DOUBLE)      \
    O(ndethist, INT)
/* clang-format on */

#define NAME(name) #name,
#define TYPED_NAME(name, type) #name,
#define OPTIONAL_FLOAT(name) {SL_BABAMUL_FLOAT, false},
#define OPTIONAL(name, type) {SL_BABAMUL_##type, false},
#define REQUIRED(name, type) {SL_BABAMUL_##type, true},

#define OPTIONAL_BOOLEAN(name) {SL_BABAMUL_BOOLEAN, false},

static const char *const ztf_names[] = {ZTF_CANDIDATE(NAME, TYPED_NAME, TYPED_NAME)};
static const char *const lsst_names[] = {LSST_CANDIDATE(NAME, NAME, TYPED_NAME, TYPED_NAME)};
static const sl_babamul_field ztf_fields[] = {ZTF_CANDIDATE(OPTIONAL_FLOAT, OPTIONAL, REQUIRED)};
static const sl_babamul_field lsst_fields[] = {
    LSST_CANDIDATE(OPTIONAL_FLOAT, OPTIONAL_BOOLEAN, OPTIONAL, REQUIRED)};
static_assert(SL_MAX(SL_COUNT(ztf_names), SL_COUNT(lsst_names)) <= SL_BABAMUL_MOST_FIELDS,
              "the count in the header");

const sl_babamul_candidate sl_babamul_candidates[SL_SURVEY_COUNT] = {
    [SL_SURVEY_ZTF] = {ztf_names, ztf_fields, SL_COUNT(ztf_names)},
    [SL_SURVEY_RUBIN] = {lsst_names, lsst_fields, SL_COUNT(lsst_names)}};

/* Avro defines a named type where it first appears, and refers to it by name afterwards. */
/* clang-format off */
#define TYPE(name) "\"" #name "\""
#define FIRST(name, type) "{\"name\":\"" #name "\",\"type\":" type "}"
#define NEXT(name, type) "," FIRST(name, type)
#define RECORD(name, fields) "{\"type\":\"record\",\"name\":\"" #name "\",\"fields\":[" fields "]}"
#define OR_NULL(type) "[\"null\"," type "]"
#define ARRAY(type) "{\"type\":\"array\",\"items\":" type "}"

#define BAND_ENUM "{\"type\":\"enum\",\"name\":\"Band\",\"symbols\":"                              \
    "[\"g\",\"r\",\"i\",\"z\",\"y\",\"u\",\"j\",\"h\",\"k\"]}"

#define DETECTION RECORD(AlertPhotometry,                                                          \
    FIRST(jd, TYPE(double)) NEXT(psfFlux, TYPE(double)) NEXT(psfFluxErr, TYPE(double))             \
    NEXT(band, TYPE(Band)) NEXT(ra, TYPE(double)) NEXT(dec, TYPE(double)))

#define NON_DETECTION RECORD(NonDetectionPhotometry,                                               \
    FIRST(jd, TYPE(double)) NEXT(psfFluxErr, TYPE(double)) NEXT(band, TYPE(Band)))

#define FORCED RECORD(ForcedPhotometry,                                                            \
    FIRST(jd, TYPE(double)) NEXT(psfFlux, OR_NULL(TYPE(double))) NEXT(psfFluxErr, TYPE(double))    \
    NEXT(band, TYPE(Band)))

#define RATE RECORD(BandRateProperties,                                                            \
    FIRST(rate, TYPE(float)) NEXT(rate_error, TYPE(float)) NEXT(red_chi2, TYPE(float))             \
    NEXT(nb_data, TYPE(int)) NEXT(dt, TYPE(float)))

#define BAND_STATS RECORD(BandProperties,                                                          \
    FIRST(peak_jd, TYPE(double)) NEXT(peak_mag, TYPE(float)) NEXT(peak_mag_err, TYPE(float))       \
    NEXT(dt, TYPE(float)) NEXT(rising, OR_NULL(RATE))                                              \
    NEXT(fading, OR_NULL(TYPE(BandRateProperties))))

#define NEXT_BAND(name) NEXT(name, OR_NULL(TYPE(BandProperties)))
#define PHOTSTATS RECORD(PerBandProperties,                                                        \
    FIRST(g, OR_NULL(BAND_STATS)) NEXT_BAND(r) NEXT_BAND(i) NEXT_BAND(z) NEXT_BAND(y)              \
    NEXT_BAND(u) NEXT_BAND(j) NEXT_BAND(h) NEXT_BAND(k))

#define SSO RECORD(ZtfSsoAssociation,                                                              \
    FIRST(is_sso, TYPE(boolean)) NEXT(designation, OR_NULL(TYPE(string)))                          \
    NEXT(separation_arcsec, OR_NULL(TYPE(float))) NEXT(predicted_mag, OR_NULL(TYPE(float)))        \
    NEXT(source, OR_NULL(TYPE(string))))

#define PROPERTIES RECORD(ZtfAlertProperties,                                                      \
    FIRST(rock, TYPE(boolean)) NEXT(star, TYPE(boolean)) NEXT(near_brightstar, TYPE(boolean))      \
    NEXT(stationary, TYPE(boolean)) NEXT(photstats, PHOTSTATS)                                     \
    NEXT(multisurvey_photstats, OR_NULL(TYPE(PerBandProperties))) NEXT(sso, OR_NULL(SSO)))

#define LSST_PROPERTIES RECORD(LsstAlertProperties,                                                \
    FIRST(rock, TYPE(boolean)) NEXT(stationary, TYPE(boolean)) NEXT(star, OR_NULL(TYPE(boolean)))  \
    NEXT(near_brightstar, OR_NULL(TYPE(boolean))) NEXT(photstats, PHOTSTATS)                       \
    NEXT(multisurvey_photstats, TYPE(PerBandProperties)))

#define MATCH(non_detection) RECORD(BabamulSurveyMatch,                                            \
    FIRST(objectId, TYPE(string)) NEXT(ra, TYPE(double)) NEXT(dec, TYPE(double))                   \
    NEXT(prv_candidates, ARRAY(TYPE(AlertPhotometry)))                                             \
    NEXT(prv_nondetections, ARRAY(non_detection))                                                  \
    NEXT(fp_hists, ARRAY(TYPE(ForcedPhotometry))))

#define MATCHES(non_detection) RECORD(BabamulSurveyMatches,                                        \
    FIRST(ztf, OR_NULL(MATCH(non_detection))) NEXT(lsst, OR_NULL(TYPE(BabamulSurveyMatch))))

#define ZTF_ALERT_AROUND(candidate_fields) RECORD(BabamulZtfAlert,                                     \
    FIRST(candid, TYPE(long)) NEXT(objectId, TYPE(string))                                         \
    NEXT(candidate, RECORD(ZtfCandidate, candidate_fields))                                        \
    NEXT(prv_candidates, ARRAY(DETECTION)) NEXT(prv_nondetections, ARRAY(NON_DETECTION))           \
    NEXT(fp_hists, ARRAY(FORCED)) NEXT(properties, PROPERTIES) \
    NEXT(survey_matches, MATCHES(TYPE(NonDetectionPhotometry))))

#define LSST_ALERT_AROUND(candidate_fields) RECORD(BabamulLsstAlert,                               \
    FIRST(candid, TYPE(long)) NEXT(objectId, TYPE(string))                                         \
    NEXT(candidate, RECORD(LsstCandidate, candidate_fields))                                       \
    NEXT(prv_candidates, ARRAY(DETECTION)) NEXT(fp_hists, ARRAY(FORCED))                           \
    NEXT(properties, LSST_PROPERTIES) NEXT(survey_matches, MATCHES(NON_DETECTION)))
/* clang-format on */

void sl_babamul_schema(sl_survey_id survey, sl_buffer *json)
{
    static const char *const types[] = {
        [SL_BABAMUL_FLOAT] = TYPE(float),   [SL_BABAMUL_DOUBLE] = TYPE(double),
        [SL_BABAMUL_INT] = TYPE(int),       [SL_BABAMUL_LONG] = TYPE(long),
        [SL_BABAMUL_STRING] = TYPE(string), [SL_BABAMUL_BOOLEAN] = TYPE(boolean),
        [SL_BABAMUL_BAND] = BAND_ENUM,
    };
    sl_buffer fields = {0};
    const sl_babamul_candidate *candidate = &sl_babamul_candidates[survey];
    for (size_t i = 0; i < candidate->count; i++) {
        const sl_babamul_field *field = &candidate->fields[i];
        sl_buffer_printf(&fields, "%s{\"name\":\"%s\",\"type\":", i ? "," : "",
                         candidate->names[i]);
        sl_buffer_printf(&fields, field->required ? "%s}" : OR_NULL("%s") "}", types[field->type]);
    }
    sl_buffer_printf(json,
                     survey == SL_SURVEY_ZTF ? ZTF_ALERT_AROUND("%s") : LSST_ALERT_AROUND("%s"),
                     sl_buffer_string(&fields));
    json->failed |= fields.failed;
    sl_buffer_free(&fields);
}
