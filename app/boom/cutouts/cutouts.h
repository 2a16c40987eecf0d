/* Where BOOM keeps the stamps of its alerts. */
#pragma once

#include "boom/mongo/client.h"
#include "record/alert.h"

#include <stdatomic.h>

extern const char *const sl_cutout_names[SL_STAMP_COUNT]; /* "cutoutScience" and so on */

typedef enum {
    SL_CUTOUTS_UNWANTED,
    SL_CUTOUTS_WANTED, /* and not asked for yet */
    SL_CUTOUTS_CACHED,
    SL_CUTOUTS_FOUND,    /* the later ones are faults */
    SL_CUTOUTS_ABSENT,   /* the store says that it has none */
    SL_CUTOUTS_DAMAGED,  /* what it has cannot be used */
    SL_CUTOUTS_UNSERVED, /* it gave an error, or no answer */
    SL_CUTOUTS_STATE_COUNT
} sl_cutouts_state;

typedef struct {
    int64_t candid; /* first, for sl_order_int64s */
    sl_cutouts_state state;
    char cause[192];                  /* if they are damaged or unserved */
    sl_buffer stamps[SL_STAMP_COUNT]; /* gzipped FITS; empty if missing */
} sl_cutouts;

void sl_cutouts_clear(sl_cutouts *cutouts); /* the stamps */
void sl_cutouts_free(sl_cutouts *cutouts);
bool sl_cutouts_failed(const sl_cutouts *cutouts); /* memory ran out while they were filled */
size_t sl_cutouts_size(const sl_cutouts *cutouts);

/* Gives them a state that has a cause. */
void sl_cutouts_fault(sl_cutouts *cutouts, sl_cutouts_state state, const char *cause);

/* How long a store may take over one object. */
enum { SL_QUICK_FETCH_MS = 2000, SL_PATIENT_FETCH_MS = 15000 };

/* A fetch ends early once it holds this much. */
enum { SL_MAX_FETCH_BYTES = 64 << 20 };

typedef struct {
    sl_cutouts *each; /* ascending by candid; those that are wanted have no stamps yet */
    size_t count;
    int64_t time_limit_ms;       /* for one object */
    size_t enough;               /* the fetch may end once it has found so many; 0: no such end */
    const atomic_bool *stopping; /* ends it; may be NULL */
} sl_cutout_request;

typedef struct sl_cutout_store sl_cutout_store;

/* The first member of each store's own state. For one thread at a time. */
struct sl_cutout_store {
    /* Asks once for all that are wanted, and gives each its own state. Those that it does not get
     * to stay wanted. Fails only if memory runs out. */
    starling_status (*fetch)(sl_cutout_store *self, const sl_cutout_request *request,
                             starling_error *err);
    void (*close)(sl_cutout_store *self);
    char name[128]; /* "S3 bucket NAME", for messages */
};

/* Each borrows its arguments, and returns NULL if memory runs out. */
sl_cutout_store *sl_mongo_cutouts_new(sl_mongo *mongo, const sl_mongo_config *config);
sl_cutout_store *sl_s3_cutouts_new(const sl_s3_config *config);

/* Appends what the address of each S3 object starts with. */
void sl_s3_cutouts_prefix(const sl_s3_config *config, sl_buffer *url);
