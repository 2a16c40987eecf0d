/* Text in an encoding that the user names. */
#pragma once

#include "base/buffer.h"

/* STARLING_BAD_ARGUMENT if iconv knows no such encoding. On failure `text` is as it was. */
starling_status sl_convert_to_utf8(sl_buffer *text, const char *encoding, starling_error *err);
