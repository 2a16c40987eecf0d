/* Where one Avro schema keeps the fields of a ZTF alert. They are found by name, since brokers
 * reorder them, widen their types and add their own. */
#pragma once

#include "codec/avro_shapes.h"
#include "record/alert.h"

/* The fields of the top record. */
typedef enum {
    SL_ZTF_CANDID,
    SL_ZTF_OBJECT_ID,
    SL_ZTF_PUBLISHER,
    SL_ZTF_CANDIDATE,
    SL_ZTF_HISTORY,
    SL_ZTF_FORCED,
    SL_ZTF_CUTOUT, /* and the next two, in the order of SL_STAMP_SCIENCE and its kin */
    SL_ZTF_PART_COUNT = SL_ZTF_CUTOUT + SL_STAMP_COUNT
} sl_ztf_part;

/* The candidate's slots: each sl_candidate_field, and then these. */
enum {
    SL_ZTF_CANDIDATE_CANDID = SL_CANDIDATE_FIELD_COUNT,
    SL_ZTF_CANDIDATE_FID,
    SL_ZTF_CANDIDATE_ISDIFFPOS,
    SL_ZTF_CANDIDATE_SSNAMENR,
    SL_ZTF_CANDIDATE_SLOTS
};

/* The slots of a point: three that both kinds have, then four of history or of forced photometry.
 */
enum { SL_ZTF_JD, SL_ZTF_FID, SL_ZTF_PROGRAMID, SL_ZTF_POINT_SLOTS = 7 };
enum { SL_ZTF_MAGPSF = SL_ZTF_PROGRAMID + 1, SL_ZTF_SIGMAPSF, SL_ZTF_DIFFMAGLIM, SL_ZTF_ISDIFFPOS };
enum { SL_ZTF_FLUX = SL_ZTF_PROGRAMID + 1, SL_ZTF_FLUX_ERR, SL_ZTF_MAGZPSCI, SL_ZTF_PROCSTATUS };

/* A record, and the slot that each of its fields goes to (-1: none), for sl_avro_record. */
typedef struct {
    const sl_avro_type *record; /* NULL if the schema has none here */
    int8_t *slots;
    sl_avro_shapes *shapes; /* of points; else NULL */
} sl_ztf_binding;

/* Borrows its schema. A cutout's only slot is its stampData. */
typedef struct {
    sl_ztf_binding top, parts[SL_ZTF_PART_COUNT];
    const char *lacks; /* NULL, or a field that every ZTF schema has and this one does not */
} sl_ztf_layout;

/* False if memory runs out. Either way, the layout is to be freed. */
bool sl_ztf_layout_find(const sl_avro_schema *schema, sl_ztf_layout *layout);
void sl_ztf_layout_free(sl_ztf_layout *layout);
