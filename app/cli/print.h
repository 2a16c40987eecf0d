/* A command's answer, on standard output. */
#pragma once

#include "base/buffer.h"

/* Fails if the text ran out of memory or cannot be written. */
starling_status sl_print_and_free(sl_buffer *text, starling_error *err);
