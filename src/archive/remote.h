/* Files at http and https addresses. The library has no client; a program lends it one. */
#pragma once

#include "archive/files.h"

#include <stdatomic.h>

/* The first member of the client's own state. */
struct sl_remote_file {
    int descriptor;       /* gives the bytes as they arrive; the file's own */
    _Atomic int64_t size; /* 0 until it is known */
    /* Why the bytes ended early, if they have. */
    starling_status (*outcome)(sl_remote_file *self, starling_error *err);
    void (*close)(sl_remote_file *self);
};
