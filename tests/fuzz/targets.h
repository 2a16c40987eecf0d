/* The entry points that the fuzzer explores and that the tests replay. Each takes any bytes, and
 * aborts if the parser breaks a promise that no sanitizer would see. */
#pragma once

#include "base/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* clang-format off */
#define FUZZ_TARGETS(X) \
    X(avro) X(schema) X(alert) X(fits) X(table) X(history) \
    X(results) X(onnx) X(s3) X(config) X(gzip) X(stamp) X(catalogue)
/* clang-format on */

#define FUZZ_DECLARE(name) void fuzz_##name(sl_bytes input);
FUZZ_TARGETS(FUZZ_DECLARE)

typedef struct {
    const char *name;
    void (*run)(sl_bytes input);
} fuzz_target;

/* For an initialiser: {FUZZ_TARGETS(FUZZ_ENTRY)}. */
#define FUZZ_ENTRY(name) {#name, fuzz_##name},

#define REQUIRE(promise)                                                                           \
    do {                                                                                           \
        if (!(promise)) {                                                                          \
            fprintf(stderr, "%s:%d: broken promise: %s\n", __FILE__, __LINE__, #promise);          \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

/* Whether a call succeeded. A failure must have left a cause in `err`, which started empty. */
static inline bool accepted(starling_status status, const starling_error *err)
{
    REQUIRE(status == STARLING_OK || *err->message);
    return status == STARLING_OK;
}

/* For a target with two inputs: gives what precedes the first NUL, and leaves what follows it. */
static inline sl_bytes take_first_part(sl_bytes *input)
{
    sl_bytes first = {input->data, strnlen((const char *)input->data, input->size)};
    size_t used = SL_MIN(first.size + 1, input->size);
    *input = (sl_bytes){input->data + used, input->size - used};
    return first;
}
