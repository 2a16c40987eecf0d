/* What surrounds the deflate blocks of a gzip member (RFC 1952). */
#pragma once

#include "base/base.h"

enum { SL_GZIP_FIRST_BYTE = 0x1f, SL_GZIP_TRAILER_BYTES = 8 /* a CRC-32, then the size */ };

/* The length of the header that starts `data`. 0 if there is none, if it is not whole, or if it has
 * a checksum of its own, which hardly any writer adds. */
size_t sl_gzip_header_bytes(sl_bytes data);
