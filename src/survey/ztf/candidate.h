/* The numbers of a ZTF candidate that starling reads, beside those that every survey has. */
#pragma once

#include "record/alert.h"

/* clang-format off */
#define SL_ZTF_OWN_FIELDS(X)                                                                       \
    X(programid) X(magap) X(chipsf)                                                                \
    X(drb) X(fwhm) X(sky) X(chinr) X(sharpnr) X(scorr) X(clrcoeff) X(clrcounc)                     \
    X(ndethist) X(ncovhist) X(jdstarthist) X(nmtchps) X(ssdistnr) X(ssmagnr)                       \
    X(sgscore1) X(distpsnr1) X(sgmag1) X(srmag1) X(simag1) X(szmag1)                               \
    X(sgscore2) X(distpsnr2) X(srmag2) X(sgscore3) X(distpsnr3) X(srmag3)                          \
    X(neargaia) X(neargaiabright) X(maggaiabright) X(distnr)
#define SL_ZTF_FIELDS(X) SL_COMMON_FIELDS(X) SL_ZTF_OWN_FIELDS(X)

enum {
    SL_ZTF_LAST_COMMON_FIELD = SL_COMMON_FIELD_COUNT - 1,
    SL_ZTF_OWN_FIELDS(SL_CANDIDATE_ENUMERATOR)
    SL_ZTF_FIELD_COUNT
};
/* clang-format on */

extern const char *const sl_ztf_field_names[SL_ZTF_FIELD_COUNT];
extern const sl_candidate_schema sl_ztf_candidate_schema;
