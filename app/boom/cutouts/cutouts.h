/* Where BOOM keeps the stamps of its alerts. */
#pragma once

#include "boom/mongo/client.h"
#include "record/alert.h"

extern const char *const sl_cutout_names[SL_STAMP_COUNT]; /* "cutoutScience" and so on */

typedef struct {
    sl_buffer stamps[SL_STAMP_COUNT]; /* gzipped FITS; empty if missing */
} sl_cutouts;

void sl_cutouts_clear(sl_cutouts *cutouts);
void sl_cutouts_free(sl_cutouts *cutouts);
bool sl_cutouts_failed(const sl_cutouts *cutouts); /* memory ran out while they were filled */

typedef struct sl_cutout_store sl_cutout_store;

/* The first member of each store's own state. For one thread at a time. */
struct sl_cutout_store {
    /* Fills the cleared `cutouts` of ascending `candids`. An alert's missing or damaged record
     * leaves its own empty; a failure means that the store is out of service. */
    starling_status (*fetch)(sl_cutout_store *self, const int64_t *candids, size_t count,
                             sl_cutouts *cutouts, starling_error *err);
    void (*close)(sl_cutout_store *self);
};

/* Each borrows its argument, and returns NULL if memory runs out. */
sl_cutout_store *sl_mongo_cutouts_new(sl_mongo *mongo);

typedef struct {
    const sl_s3_config *config;
    int64_t patience_ns;  /* with an object that S3 is too busy to give, while it gives others */
    bool read_only;       /* does not fill the cache */
    sl_listener listener; /* hears of damaged objects, and of a cache that is down */
} sl_s3_cutouts_options;

sl_cutout_store *sl_s3_cutouts_new(sl_s3_cutouts_options options);
