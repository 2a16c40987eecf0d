#include "boom/babamul/schema.h"

#include <assert.h>

/* F is an optional float, O another optional field and R a required one. */
/* clang-format off */
#define CANDIDATE(F, O, R)                                                                         \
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
/* clang-format on */

#define NAME(name) #name,
#define TYPED_NAME(name, type) #name,
#define OPTIONAL_FLOAT(name) {SL_BABAMUL_FLOAT, false},
#define OPTIONAL(name, type) {SL_BABAMUL_##type, false},
#define REQUIRED(name, type) {SL_BABAMUL_##type, true},

const char *const sl_babamul_candidate_names[] = {CANDIDATE(NAME, TYPED_NAME, TYPED_NAME)};
const sl_babamul_field sl_babamul_candidate_fields[] = {
    CANDIDATE(OPTIONAL_FLOAT, OPTIONAL, REQUIRED)};
static_assert(SL_COUNT(sl_babamul_candidate_fields) == SL_BABAMUL_CANDIDATE_FIELDS,
              "the count in the header");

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

#define MATCH RECORD(BabamulSurveyMatch,                                                           \
    FIRST(objectId, TYPE(string)) NEXT(ra, TYPE(double)) NEXT(dec, TYPE(double))                   \
    NEXT(prv_candidates, ARRAY(TYPE(AlertPhotometry)))                                             \
    NEXT(prv_nondetections, ARRAY(TYPE(NonDetectionPhotometry)))                                   \
    NEXT(fp_hists, ARRAY(TYPE(ForcedPhotometry))))

#define MATCHES RECORD(BabamulSurveyMatches,                                                       \
    FIRST(ztf, OR_NULL(MATCH)) NEXT(lsst, OR_NULL(TYPE(BabamulSurveyMatch))))

#define ALERT_AROUND(candidate_fields) RECORD(BabamulZtfAlert,                                     \
    FIRST(candid, TYPE(long)) NEXT(objectId, TYPE(string))                                         \
    NEXT(candidate, RECORD(ZtfCandidate, candidate_fields))                                        \
    NEXT(prv_candidates, ARRAY(DETECTION)) NEXT(prv_nondetections, ARRAY(NON_DETECTION))           \
    NEXT(fp_hists, ARRAY(FORCED)) NEXT(properties, PROPERTIES) NEXT(survey_matches, MATCHES))
/* clang-format on */

void sl_babamul_schema(sl_buffer *json)
{
    static const char *const types[] = {
        [SL_BABAMUL_FLOAT] = TYPE(float),   [SL_BABAMUL_DOUBLE] = TYPE(double),
        [SL_BABAMUL_INT] = TYPE(int),       [SL_BABAMUL_LONG] = TYPE(long),
        [SL_BABAMUL_STRING] = TYPE(string), [SL_BABAMUL_BOOLEAN] = TYPE(boolean),
        [SL_BABAMUL_BAND] = BAND_ENUM,
    };
    sl_buffer fields = {0};
    for (int i = 0; i < SL_BABAMUL_CANDIDATE_FIELDS; i++) {
        const sl_babamul_field *field = &sl_babamul_candidate_fields[i];
        sl_buffer_printf(&fields, "%s{\"name\":\"%s\",\"type\":", i ? "," : "",
                         sl_babamul_candidate_names[i]);
        sl_buffer_printf(&fields, field->required ? "%s}" : OR_NULL("%s") "}", types[field->type]);
    }
    sl_buffer_printf(json, ALERT_AROUND("%s"), sl_buffer_string(&fields));
    json->failed |= fields.failed;
    sl_buffer_free(&fields);
}
