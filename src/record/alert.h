/* One alert as a source delivers it, whether from a packet or from BOOM's database. */
#pragma once

#include "base/buffer.h"

enum {
    SL_BAND_COUNT = STARLING_BAND_K + 1,
    SL_NAME_SIZE = 64 /* object ids and designations, with their NUL */
};

extern const char *const sl_band_names[SL_BAND_COUNT];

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

/* Which of BOOM's arrays a point belongs to. At one time and band, the earlier origin wins. */
typedef enum {
    SL_ORIGIN_DETECTION,
    SL_ORIGIN_FORCED,
    SL_ORIGIN_LSST_DETECTION,
    SL_ORIGIN_LSST_FORCED,
    SL_ORIGIN_NON_DETECTION
} sl_origin;

/* Why a point is in no light curve, as far as the point alone shows. */
typedef enum {
    SL_POINT_USABLE,
    SL_POINT_UPPER_LIMIT,    /* a non-detection; `mag` holds the limit */
    SL_POINT_LOW_SNR,        /* forced photometry under S/N 3 */
    SL_POINT_BAD_PROCSTATUS, /* forced photometry that ZTF's pipeline flagged */
    SL_POINT_NO_MAGNITUDE    /* no magnitude, error or S/N */
} sl_point_state;

typedef struct {
    double jd;
    float mag, mag_err; /* AB; meaningful if the point is usable */
    uint8_t band;       /* starling_band */
    uint8_t origin;     /* sl_origin */
    uint8_t state;      /* sl_point_state */
    uint8_t programid;  /* 1 is public */
    bool negative;
} sl_point;

/* Owned; all zeros is an empty list. */
typedef struct {
    sl_point *points;
    size_t count, capacity;
} sl_photometry;

bool sl_photometry_add(sl_photometry *photometry, sl_point point); /* false: out of memory */
void sl_photometry_free(sl_photometry *photometry);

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
