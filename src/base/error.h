/* Failures carry a code for the program and a cause for the person. */
#pragma once

#include "base/base.h"
#include "starling.h"

/* Returns from the calling function if `call` fails. */
#define SL_TRY(call)                                                                               \
    do {                                                                                           \
        starling_status sl_try_status = (call);                                                    \
        if (sl_try_status != STARLING_OK)                                                          \
            return sl_try_status;                                                                  \
    } while (0)

/* Records a cause and yields `status`, a failure. A macro, so that analysers see that value. */
#define sl_fail(err, status, ...) (sl_error_set(err, status, __VA_ARGS__), (status))
#define sl_out_of_memory(err) sl_fail(err, STARLING_NO_MEMORY, "out of memory")

void sl_error_set(starling_error *err, starling_status status, const char *format, ...)
    SL_PRINTF(3, 4);

/* Hands on what `outcome` recorded, which may be no failure, and returns its status. */
static inline starling_status sl_pass_on(starling_error *err, const starling_error *outcome)
{
    if (err && outcome->status != STARLING_OK)
        *err = *outcome;
    return outcome->status;
}

/* Puts "context: " before the recorded cause. Yields `status`, which the failed call returned.
 * An empty cause stays empty: it marks a fault that has been told before, and is only counted. */
#define sl_wrap(err, status, ...) (sl_error_prefix(err, __VA_ARGS__), (status))

void sl_error_prefix(starling_error *err, const char *format, ...) SL_PRINTF(2, 3);

/* How the library speaks without printing. `say` may be NULL, and is called from any thread. */
typedef struct {
    void (*say)(void *context, const char *line);
    void *context;
} sl_listener;

void sl_tell(const sl_listener *listener, const char *format, ...) SL_PRINTF(2, 3);
