/* One alert as a source delivers it, whether from a packet or from BOOM's database. */
#pragma once

#include "record/point.h"
#include "record/stored_facts.h"

enum { SL_NAME_SIZE = 64 }; /* object ids and designations, with their NUL */

/* The candidate's numbers that every survey has, under BOOM's names. A survey's folder numbers its
 * own after these. */
#define SL_COMMON_FIELDS(X) X(jd) X(ra) X(dec) X(magpsf) X(sigmapsf) X(diffmaglim)
#define SL_CANDIDATE_ENUMERATOR(name) SL_CANDIDATE_##name,

enum { SL_COMMON_FIELDS(SL_CANDIDATE_ENUMERATOR) SL_COMMON_FIELD_COUNT, SL_MAX_FIELDS = 48 };
typedef int sl_candidate_field;

/* Absent, NaN and -999 are three different things, so presence has its own bits. */
typedef struct {
    uint64_t present;
    double values[SL_MAX_FIELDS]; /* float32 fields are widened, which is exact */
    starling_band band;
    bool negative;               /* the source is fainter than in the template */
    char ssnamenr[SL_NAME_SIZE]; /* empty if no known asteroid is near */
} sl_candidate;

static inline bool sl_candidate_has(const sl_candidate *candidate, sl_candidate_field field)
{
    return (candidate->present >> field & 1) != 0;
}

static inline double sl_candidate_or_nan(const sl_candidate *candidate, sl_candidate_field field)
{
    return sl_candidate_has(candidate, field) ? candidate->values[field] : NAN;
}

static inline void sl_candidate_set(sl_candidate *candidate, sl_candidate_field field, double value)
{
    candidate->present |= UINT64_C(1) << field;
    candidate->values[field] = value;
}

/* The names of all the fields of a survey's candidate, by type. A space follows each. */
typedef struct {
    const char *flags, *integers, *numbers, *texts;
} sl_candidate_schema;

enum { SL_STAMP_SCIENCE, SL_STAMP_TEMPLATE, SL_STAMP_DIFFERENCE, SL_STAMP_COUNT };

/* All zeros is an empty alert. */
typedef struct {
    sl_survey_id survey;
    int64_t candid;
    char object_id[SL_NAME_SIZE];
    sl_candidate candidate;
    sl_photometry photometry;         /* all that is known, with the alert's own point; any order */
    sl_buffer stamps[SL_STAMP_COUNT]; /* FITS, gzipped if ZTF's; empty if missing or not wanted */
    sl_buffer kept;                   /* see survey/kept.h */
    size_t unread_points;             /* of the packet's history */
    const char *history_fault; /* NULL, or static text: why only the packet's points are known */
    char counterpart_id[SL_NAME_SIZE]; /* another survey's object, whose points it has; or empty */
    sl_stored_facts facts;
    sl_buffer outburst_points; /* an array of sl_outburst_point, with facts.outburst */
    void *receipt;             /* the source's own, handed back to its `acknowledge` */
} sl_alert;

void sl_alert_clear(sl_alert *alert); /* keeps its memory for the next one */
void sl_alert_free(sl_alert *alert);
