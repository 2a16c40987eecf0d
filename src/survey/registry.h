/* Asks a schema registry. libcurl is opened at run time, so the library does not link it. */
#pragma once

#include "base/buffer.h"

/* Replaces `reply` with the registry's answer for one id. STARLING_BAD_INPUT if it says that it has
 * no such schema; STARLING_UNAVAILABLE if it does not answer, or answers anything else. */
starling_status sl_registry_ask(const char *address, uint16_t id, sl_buffer *reply,
                                starling_error *err);
