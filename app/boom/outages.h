/* Which of the worker's dealings with its servers are failing, and when to try each again. */
#pragma once

#include "base/buffer.h"
#include "base/clock.h"

#include <stdatomic.h>

typedef enum {
    SL_OPERATION_CLAIM,
    SL_OPERATION_FORWARD,
    SL_OPERATION_RENEW,
    SL_OPERATION_READ, /* this and the later ones are not Valkey's */
    SL_OPERATION_CUTOUTS,
    SL_OPERATION_WRITE,
    SL_OPERATION_PUBLISH,
    SL_OPERATION_COUNT
} sl_operation;

/* "valkey_rpop" and so on: the label of the retry metric. */
extern const char *const sl_operation_names[SL_OPERATION_COUNT];

/* Shared by all threads. Not to be moved once initialised. */
typedef struct {
    sl_listener listener; /* hears when an outage starts, lasts and ends */
    atomic_bool stopping; /* set to end all retries */
    atomic_uint_least64_t retries[SL_OPERATION_COUNT];
    pthread_mutex_t lock;
    struct {
        int64_t since_ns, told_ns; /* 0 while it works */
        starling_error cause;
    } failing[SL_OPERATION_COUNT];
} sl_outages;

void sl_outages_init(sl_outages *outages, sl_listener listener);
void sl_outages_destroy(sl_outages *outages);

void sl_outages_succeeded(sl_outages *outages, sl_operation operation);

/* Returns how long to back off, which doubles from 0.2 s to 2 s. */
int64_t sl_outages_failed(sl_outages *outages, sl_operation operation, const starling_error *cause);

/* Repeats `attempt` while it gives STARLING_IO_ERROR. STARLING_CANCELLED if it fails while
 * `stopping` is set. */
starling_status sl_outages_retry(sl_outages *outages, sl_operation operation,
                                 starling_status (*attempt)(void *context, starling_error *err),
                                 void *context, starling_error *err);

/* For how long alerts have been held up by a server other than Valkey; 0 if they are not. */
int64_t sl_outages_blocked_ns(sl_outages *outages);

/* Appends a line for each failing operation, and returns whether there is any. */
bool sl_outages_describe(sl_outages *outages, sl_buffer *text);
