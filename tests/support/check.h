/* cmocka, and the checks that the C tests share. */
#pragma once

#include "base/error.h"

#include <cmocka.h>
#include <math.h>

#define CHECK(condition, ...)                                                                      \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fail_msg(__VA_ARGS__);                                                                 \
            __builtin_abort(); /* not reached; tells analysers that the test has ended */          \
        }                                                                                          \
    } while (0)

/* For a call that takes `&err`, a starling_error in scope. */
#define CHECK_OK(call) CHECK((call) == STARLING_OK, "%s: %s", #call, err.message)

/* Asks "is it close?", never "is it far?", so that a NaN fails. */
static inline bool close_to(double got, double want, double relative, double absolute)
{
    return fabs(got - want) <= absolute + relative * fabs(want);
}

/* The path of a file among the real data (STARLING_SHARED, else ../shared), valid until the next
 * call. NULL if it is not there. */
const char *find_shared(const char *relative);

/* The same, but skips the test if the file is not there. */
const char *shared_or_skip(const char *relative);
