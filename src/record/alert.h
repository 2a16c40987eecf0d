/* One alert as a source delivers it, whether from a packet or from BOOM's database. */
#pragma once

#include "record/point.h"

enum { SL_NAME_SIZE = 64 }; /* object ids and designations, with their NUL */

/* The candidate's numbers that starling reads, under ZTF's names. */
/* clang-format off */
#define SL_CANDIDATE_FIELDS(X)                                                                     \
    X(jd) X(ra) X(dec) X(programid) X(magpsf) X(sigmapsf) X(magap) X(chipsf) X(diffmaglim)         \
    X(drb) X(fwhm) X(sky) X(chinr) X(sharpnr) X(scorr) X(clrcoeff) X(clrcounc)                     \
    X(ndethist) X(ncovhist) X(jdstarthist) X(nmtchps) X(ssdistnr) X(ssmagnr)                       \
    X(sgscore1) X(distpsnr1) X(sgmag1) X(srmag1) X(simag1) X(szmag1)                               \
    X(sgscore2) X(distpsnr2) X(srmag2) X(sgscore3) X(distpsnr3) X(srmag3)                          \
    X(neargaia) X(neargaiabright) X(maggaiabright)

typedef enum {
#define SL_ENUMERATE(name) SL_CANDIDATE_##name,
    SL_CANDIDATE_FIELDS(SL_ENUMERATE)
#undef SL_ENUMERATE
    SL_CANDIDATE_FIELD_COUNT
} sl_candidate_field;
/* clang-format on */

extern const char *const sl_candidate_names[SL_CANDIDATE_FIELD_COUNT];

/* Absent, NaN and -999 are three different things, so presence has its own bits. */
typedef struct {
    uint64_t present;
    double values[SL_CANDIDATE_FIELD_COUNT]; /* float32 fields are widened, which is exact */
    starling_band band;
    bool negative;               /* the source is fainter than in the template */
    char ssnamenr[SL_NAME_SIZE]; /* empty if no known asteroid is near */
} sl_candidate;

static inline bool sl_candidate_has(const sl_candidate *candidate, sl_candidate_field field)
{
    return (candidate->present >> field & 1) != 0;
}

static inline void sl_candidate_set(sl_candidate *candidate, sl_candidate_field field, double value)
{
    candidate->present |= UINT64_C(1) << field;
    candidate->values[field] = value;
}

enum { SL_STAMP_SCIENCE, SL_STAMP_TEMPLATE, SL_STAMP_DIFFERENCE, SL_STAMP_COUNT };

/* All zeros is an empty alert. */
typedef struct {
    int64_t candid;
    char object_id[SL_NAME_SIZE];
    sl_candidate candidate;
    sl_photometry photometry;         /* all that is known, with the alert's own point; any order */
    sl_buffer stamps[SL_STAMP_COUNT]; /* gzipped FITS; empty if missing */
    const char *history_fault; /* NULL, or static text: why only the packet's points are known */
    void *receipt;             /* the source's own, handed back to its `acknowledge` */
} sl_alert;

void sl_alert_clear(sl_alert *alert); /* keeps its memory for the next one */
void sl_alert_free(sl_alert *alert);
