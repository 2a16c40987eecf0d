/* Where alerts come from. */
#pragma once

#include "record/alert.h"

typedef enum {
    SL_READ_ALERT,      /* `alert` is filled */
    SL_READ_UNREADABLE, /* `err` names a file or message and its fault; reading goes on */
    SL_READ_IDLE,       /* nothing yet */
    SL_READ_END,        /* nothing more for this reader */
    SL_READ_FAILED      /* `err` says why the run cannot go on */
} sl_read;

typedef struct sl_source sl_source;

/* The first member of each source's own state. */
struct sl_source {
    int readers; /* threads that call `read` at once, each with its own number */
    /* `alert` comes cleared. Waits no longer than about 100 ms, so that a stop is noticed. */
    sl_read (*read)(sl_source *self, int reader, sl_alert *alert, starling_error *err);
    /* These alerts are durable in every sink, or were skipped. Called from one thread, with each
     * reader's receipts in the order read. An unfinished alert is never acknowledged, and its
     * receipt is the source's to free on `close`. May be NULL. */
    starling_status (*acknowledge)(sl_source *self, void *const *receipts, size_t count,
                                   starling_error *err);
    /* How much has been read, from 0 to 1; called from any thread. May be NULL. */
    double (*progress)(sl_source *self);
    void (*close)(sl_source *self);
    /* For a source whose `read` can block for longer: makes it give SL_READ_END soon. Called from
     * any thread, once the run is stopping. May be NULL. */
    void (*interrupt)(sl_source *self);
    /* Once reading is over: whether an input ended before its time, so that an unknown number of
     * alerts is missing. May be NULL. */
    bool (*was_cut_short)(sl_source *self);
};
