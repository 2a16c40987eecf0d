/* Text files in other encodings than UTF-8. */
#pragma once

#include "base/buffer.h"

#define SL_ENCODING_ADVICE(likely)                                                                 \
    "save the table as UTF-8, or name its encoding, as in --encoding " likely

/* The encoding that a byte-order mark at the start of a file names, or else `otherwise`. NULL, here
 * and below, stands for UTF-8. */
const char *sl_marked_encoding(sl_bytes start, const char *otherwise);

/* Replaces `text`. STARLING_BAD_ARGUMENT if iconv does not know the encoding. */
starling_status sl_convert_to_utf8(sl_buffer *text, const char *encoding, starling_error *err);

/* Reads a file of up to `limit` bytes as UTF-8 into `text`, which the caller frees, also on
 * failure. */
starling_status sl_read_text_file(sl_buffer *text, const char *path, size_t limit,
                                  starling_error *err);
