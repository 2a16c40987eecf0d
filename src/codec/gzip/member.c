#include "codec/gzip/member.h"

#include <string.h>

enum { FIXED_BYTES = 10, FLAGS_AT = 3, IS_TEXT = 1, HAS_EXTRA = 4, HAS_NAME = 8, HAS_COMMENT = 16 };

size_t sl_gzip_header_bytes(sl_bytes data)
{
    size_t at = FIXED_BYTES;
    if (data.size < at + 2 || memcmp(data.data, "\x1f\x8b\x08", FLAGS_AT) != 0)
        return 0;
    unsigned flags = data.data[FLAGS_AT];
    if (flags & ~(unsigned)(IS_TEXT | HAS_EXTRA | HAS_NAME | HAS_COMMENT))
        return 0;
    if (flags & HAS_EXTRA)
        at += 2 + data.data[at] + 256 * (size_t)data.data[at + 1];
    for (unsigned text = HAS_NAME; text <= HAS_COMMENT && at < data.size; text *= 2)
        if (flags & text)
            at += strnlen((const char *)data.data + at, data.size - at) + 1;
    return at < data.size ? at : 0;
}
